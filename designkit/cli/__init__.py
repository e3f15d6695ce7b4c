"""The command line. Each command is a thin layer over a public function."""
