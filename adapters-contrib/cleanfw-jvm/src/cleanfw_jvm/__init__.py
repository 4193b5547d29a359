"""cleanfw adapters for the build tools of the JVM: `gradle` and `maven`."""
