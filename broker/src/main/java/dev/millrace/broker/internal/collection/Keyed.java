package dev.millrace.broker.internal.collection;

/** An object that a {@link ByteTable} finds by its key. */
public abstract class Keyed {
  private final byte[] key;

  protected Keyed(byte[] key) {
    this.key = key;
  }

  public final byte[] key() {
    return key;
  }
}
