package dev.millrace.broker.internal.keyspace;

import dev.millrace.broker.internal.block.DamagedBlockException;
import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.collection.PackedEntry;
import dev.millrace.broker.internal.effect.EffectSink;
import dev.millrace.broker.internal.effect.EffectWriter;
import dev.millrace.broker.internal.journal.StateImage;
import dev.millrace.broker.internal.types.Value;
import java.util.ArrayList;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Set;

/** Finds what damaged blocks cost a keyspace, and gives an image of the rest. */
public final class Salvage implements AutoCloseable {
  private final FrozenKeys keys;
  private final StateImage image;
  private final Set<Object> lostKeys = Collections.newSetFromMap(new IdentityHashMap<>());

  /** Freezes the keyspace. The engine is held. */
  public Salvage(Keyspace keyspace) {
    keys = keyspace.freezeKeys();
    image =
        new KeyspaceImage(keyspace.describeMetadata(), keys, stored -> !lostKeys.contains(stored))
            .leavingOutDamage();
  }

  /** Reads all cold data, and names each key or part of one that cannot be read. */
  public List<String> findLosses() {
    List<String> losses = new ArrayList<>();
    for (int index = 0; index < keys.tables.size(); index++) {
      int database = index;
      keys.tables.get(index).forEach(stored -> examine(database, stored, losses));
    }
    return losses;
  }

  /** How many keys {@link #findLosses} has not found to be lost whole. */
  public long soundKeys() {
    return keys.tables.stream().mapToLong(table -> table.size()).sum() - lostKeys.size();
  }

  /** The data with its content, less what {@link #findLosses} has found. */
  public StateImage image() {
    return image;
  }

  @Override
  public void close() {
    image.close();
  }

  private void examine(int database, Object stored, List<String> losses) {
    Value value = StoredValues.valueOf(stored, keys.cold);
    if (value.diskBytes() == 0) {
      return;
    }
    Survey survey = new Survey();
    boolean isLost;
    try {
      value.describe(survey);
      isLost = !survey.foundAny && !survey.lostParts.isEmpty();
    } catch (DamagedBlockException e) {
      isLost = true;
    }
    String key =
        "the key "
            + Bytes.quote(PackedEntry.keyOf(stored))
            + (database == 0 ? "" : " in database " + database);
    if (isLost) {
      lostKeys.add(stored);
      losses.add(key);
    } else {
      survey.lostParts.forEach(part -> losses.add("of " + key + ", " + part));
    }
  }

  private static final class Survey implements EffectSink {
    final List<String> lostParts = new ArrayList<>();
    boolean foundAny;

    @Override
    public EffectWriter begin(int operation) {
      foundAny = true;
      return EffectWriter.DISCARD;
    }

    @Override
    public void leaveOut(String part, DamagedBlockException damage) {
      lostParts.add(part);
    }
  }
}
