"""cleanfw adapters for .NET: `dotnet` for build output, and `nuget` for downloaded packages."""
