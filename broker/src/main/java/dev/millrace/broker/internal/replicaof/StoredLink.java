package dev.millrace.broker.internal.replicaof;

import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.config.PrimaryAddress;
import dev.millrace.broker.internal.keyspace.Metadata;
import org.jspecify.annotations.Nullable;

/**
 * What a broker stores about its primary, so that a restart goes on where it was. The engine is
 * held.
 */
record StoredLink(Metadata metadata) {
  private static final String SECTION = "replicaof";
  private static final String PRIMARY = "primary";
  private static final String LEFT = "left";
  private static final String POSITION = "position";
  private static final String INCOMPLETE = "incomplete";
  private static final String FAILURE = "failure";

  @Nullable PrimaryAddress primary() {
    return address(PRIMARY);
  }

  /** The primary that {@code REPLICAOF NO ONE} has left, if none was followed since. */
  @Nullable PrimaryAddress left() {
    return address(LEFT);
  }

  StreamPosition position() {
    byte[] stored = metadata.section(SECTION).get(POSITION);
    return stored == null ? StreamPosition.NONE : StreamPosition.read(stored);
  }

  /** Whether the old data is gone, and a full copy has not yet taken its place. */
  boolean isIncomplete() {
    return text(INCOMPLETE) != null;
  }

  /** What could not be applied, if that has stopped the link. */
  @Nullable String failure() {
    return text(FAILURE);
  }

  void follow(PrimaryAddress primary) {
    put(PRIMARY, primary.words());
    metadata.remove(SECTION, LEFT);
    metadata.remove(SECTION, FAILURE);
  }

  void leave(PrimaryAddress primary) {
    put(LEFT, primary.words());
    for (String name : new String[] {PRIMARY, POSITION, INCOMPLETE, FAILURE}) {
      metadata.remove(SECTION, name);
    }
  }

  void advanceTo(StreamPosition position) {
    metadata.put(SECTION, POSITION, position.toBytes());
  }

  void beginCopy() {
    put(INCOMPLETE, "");
    metadata.remove(SECTION, POSITION);
  }

  void endCopy(StreamPosition position) {
    advanceTo(position);
    metadata.remove(SECTION, INCOMPLETE);
  }

  /** Going on from here would only meet the same command, so the next try is a full copy. */
  void fail(String failure) {
    put(FAILURE, failure);
    metadata.remove(SECTION, POSITION);
  }

  private @Nullable PrimaryAddress address(String name) {
    String words = text(name);
    if (words == null) {
      return null;
    }
    int space = words.lastIndexOf(' ');
    return new PrimaryAddress(
        words.substring(0, space), Integer.parseInt(words.substring(space + 1)));
  }

  private @Nullable String text(String name) {
    byte[] stored = metadata.section(SECTION).get(name);
    return stored == null ? null : Bytes.text(stored);
  }

  private void put(String name, String text) {
    metadata.put(SECTION, name, Bytes.of(text));
  }
}
