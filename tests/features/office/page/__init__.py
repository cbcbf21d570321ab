"""The office's page in Chromium. This is a package so that its fixtures end when its last test does."""
