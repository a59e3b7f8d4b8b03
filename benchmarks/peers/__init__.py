"""What a user would otherwise write. Each also runs as a whole process."""
