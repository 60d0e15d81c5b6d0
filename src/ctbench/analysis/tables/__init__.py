"""The samples table: its columns, its reader, and benchmark tools' output as its rows."""
