"""cleanfw adapters for the build tools of the JVM: `gradle`, `maven` and `maven-classes`."""
