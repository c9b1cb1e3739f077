"""Outside formats, converted to and from the convention of `core`."""
