package dev.millrace.broker.internal.block;

/**
 * Where a block lies, and what it must contain.
 *
 * @param file the id of its file
 * @param checksum the CRC32C of its bytes
 */
public record BlockAddress(int file, int offset, int length, int checksum) {}
