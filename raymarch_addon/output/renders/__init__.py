"""Owns a render: its session, its frames, what it borrows from the file, and the thread that it works on."""
