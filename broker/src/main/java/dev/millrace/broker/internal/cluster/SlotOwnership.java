package dev.millrace.broker.internal.cluster;

import dev.millrace.broker.internal.keyspace.Metadata;
import java.util.BitSet;
import java.util.LinkedHashMap;
import java.util.Map;

/**
 * Which slots a shard serves. It is part of the shard's replicated state, so it changes in the same
 * record as the data. Only the engine's holder may call, and only a leader may change it.
 *
 * <p>Each state has a bitmap in the metadata, which is read in place. So nothing needs deriving
 * when a follower applies a record.
 */
public final class SlotOwnership {
  private static final String SECTION = "slots";
  private static final String SERVED = State.SERVED.name();

  private final Metadata metadata;

  /** What a shard does with a command for a slot. */
  public enum State {
    /** It sends the client to the owner in the topology. */
    FOREIGN,
    SERVED,
    /** The slot is about to leave for the peer. Commands wait, then get {@code TRYAGAIN}. */
    FROZEN,
    /** The peer has the slot. Commands get {@code ASK} until the topology names another owner. */
    HANDED_OVER,
    /** The slot is arriving from the peer. Commands after {@code ASKING} wait; others are moved. */
    INCOMING,
    /** A file is being imported. Commands get {@code LOADING}. */
    IMPORTING
  }

  /** The peer is the id of the other shard in a move, and otherwise empty. */
  public record Standing(State state, String peer) {
    public static final Standing FOREIGN = new Standing(State.FOREIGN, "");
    public static final Standing SERVED = new Standing(State.SERVED, "");
    public static final Standing IMPORTING = new Standing(State.IMPORTING, "");

    private String name() {
      return peer.isEmpty() ? state.name() : state.name() + " " + peer;
    }

    private static Standing parse(String name) {
      String[] words = name.split(" ", 2);
      return new Standing(State.valueOf(words[0]), words.length == 1 ? "" : words[1]);
    }
  }

  public SlotOwnership(Metadata metadata) {
    this.metadata = metadata;
  }

  /** Whether the shard has been given its first slots, which may be none. Moves wait for that. */
  public boolean isFounded() {
    return metadata.section(SECTION).containsKey(SERVED);
  }

  /** Gives a new shard its first slots. Doing so again does nothing. */
  public void found(BitSet slots) {
    if (!isFounded()) {
      metadata.put(SECTION, SERVED, slots.toByteArray());
    }
  }

  public boolean serves(int slot) {
    byte[] served = metadata.section(SECTION).get(SERVED);
    return served != null && has(served, slot);
  }

  public boolean isImporting() {
    return metadata.section(SECTION).containsKey(State.IMPORTING.name());
  }

  public Standing standing(int slot) {
    for (Map.Entry<String, byte[]> entry : metadata.section(SECTION).entrySet()) {
      if (has(entry.getValue(), slot)) {
        return Standing.parse(entry.getKey());
      }
    }
    return Standing.FOREIGN;
  }

  /** A copy of the slots of each standing, other than the foreign ones. */
  public Map<Standing, BitSet> all() {
    Map<Standing, BitSet> all = new LinkedHashMap<>();
    metadata
        .section(SECTION)
        .forEach((name, bits) -> all.put(Standing.parse(name), BitSet.valueOf(bits)));
    return all;
  }

  /** The slots whose keys count as this shard's. One that moves does so until its hand-over. */
  public BitSet held() {
    BitSet held = new BitSet();
    all()
        .forEach(
            (standing, slots) -> {
              if (standing.state() == State.SERVED || standing.state() == State.FROZEN) {
                held.or(slots);
              }
            });
    return held;
  }

  /** Gives slots a standing in place of whichever they had. */
  public void set(BitSet slots, Standing standing) {
    if (!isFounded()) {
      throw new IllegalStateException("the shard has not been given its first slots");
    }
    Map<Standing, BitSet> all = all();
    if (!standing.equals(Standing.FOREIGN)) {
      all.putIfAbsent(standing, new BitSet());
    }
    all.forEach(
        (each, bits) -> {
          if (each.equals(standing)) {
            bits.or(slots);
            store(each, bits);
          } else if (bits.intersects(slots)) {
            bits.andNot(slots);
            store(each, bits);
          }
        });
  }

  /** Comes with a flush: the slots whose keys were arriving can no longer be taken over. */
  public void forgetIncoming() {
    for (Standing standing : all().keySet()) {
      if (standing.state() == State.INCOMING) {
        metadata.remove(SECTION, standing.name());
      }
    }
  }

  private void store(Standing standing, BitSet slots) {
    if (slots.isEmpty() && !standing.equals(Standing.SERVED)) {
      metadata.remove(SECTION, standing.name());
    } else {
      metadata.put(SECTION, standing.name(), slots.toByteArray());
    }
  }

  private static boolean has(byte[] bitmap, int slot) {
    int index = slot / Byte.SIZE;
    return index < bitmap.length && (bitmap[index] & (1 << (slot % Byte.SIZE))) != 0;
  }
}
