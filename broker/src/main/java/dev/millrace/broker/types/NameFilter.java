package dev.millrace.broker.types;

import dev.millrace.broker.bytes.ByteHash;

/** A Bloom filter for the names of one {@link RunEntries}, which spares it a search for each. */
final class NameFilter {
  private static final int WORDS = RunEntries.MAX_FIELDS / 4;

  private final long[] words = new long[WORDS];
  private final long seed;

  NameFilter(long seed) {
    this.seed = seed;
  }

  /** Notes a name, and says whether it is certain to be new. */
  boolean add(byte[] name) {
    int hash = ByteHash.of(seed, name, 0, name.length);
    int index = (hash >>> 16) % WORDS;
    long before = words[index];
    words[index] |= 1L << hash | 1L << (hash >>> 6);
    return words[index] != before;
  }
}
