exclude_files = { "target" }
