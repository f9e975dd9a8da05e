package dev.millrace.cluster.move;

import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.bytes.Longs;
import dev.millrace.broker.internal.effect.EffectReader;
import dev.millrace.broker.internal.effect.EffectWriter;
import dev.millrace.broker.internal.keyspace.Metadata;
import java.util.BitSet;
import org.jspecify.annotations.Nullable;

/**
 * The records of slot moves in a shard's replicated state: the open attempt, the attempts' numbers,
 * and the slots whose keys are yet to be deleted. Only the engine's holder may call.
 */
final class Ledger {
  private static final String SECTION = "moves";
  private static final String LAST_ATTEMPT = "attempts";
  private static final String OPEN_ATTEMPT = "open";
  private static final String LEFTOVERS = "leftovers";
  private static final String FROM = "from ";

  /** One try at giving slots to another shard. */
  record Attempt(long number, String target, BitSet slots) {}

  private final Metadata metadata;

  Ledger(Metadata metadata) {
    this.metadata = metadata;
  }

  /** The attempt whose end the target has not yet confirmed. */
  @Nullable Attempt openAttempt() {
    byte[] stored = metadata.section(SECTION).get(OPEN_ATTEMPT);
    if (stored == null) {
      return null;
    }
    EffectReader in = new EffectReader(stored, stored.length);
    return new Attempt(
        number(LAST_ATTEMPT), Bytes.text(in.getBytes()), BitSet.valueOf(in.getBytes()));
  }

  Attempt open(String target, BitSet slots) {
    long number = number(LAST_ATTEMPT) + 1;
    metadata.put(SECTION, LAST_ATTEMPT, Longs.format(number));
    metadata.put(
        SECTION,
        OPEN_ATTEMPT,
        new EffectWriter().putBytes(Bytes.of(target)).putBytes(slots.toByteArray()).toBytes());
    return new Attempt(number, target, slots);
  }

  void requireOpen(Attempt attempt) {
    if (!attempt.equals(openAttempt())) {
      throw new MoveException("another leader has ended the attempt");
    }
  }

  void close(Attempt attempt) {
    requireOpen(attempt);
    metadata.remove(SECTION, OPEN_ATTEMPT);
  }

  /** The latest attempt that another shard has told of, or 0. */
  long lastAttemptFrom(String source) {
    return number(FROM + source);
  }

  void noteAttemptFrom(String source, long attempt) {
    metadata.put(SECTION, FROM + source, Longs.format(attempt));
  }

  /** The foreign slots that may still have keys here. */
  BitSet leftovers() {
    return BitSet.valueOf(metadata.section(SECTION).getOrDefault(LEFTOVERS, Bytes.EMPTY));
  }

  void addLeftovers(BitSet slots) {
    BitSet all = leftovers();
    all.or(slots);
    metadata.put(SECTION, LEFTOVERS, all.toByteArray());
  }

  void removeLeftovers(BitSet slots) {
    BitSet all = leftovers();
    all.andNot(slots);
    metadata.put(SECTION, LEFTOVERS, all.toByteArray());
  }

  private long number(String name) {
    byte[] stored = metadata.section(SECTION).get(name);
    return stored == null ? 0 : Longs.parse(stored);
  }
}
