"""JavaScript: dependency trees and their managers' caches."""
