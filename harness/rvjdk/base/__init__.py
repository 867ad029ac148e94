"""What every layer needs: errors, processes, the cache, progress and reading users' files."""
