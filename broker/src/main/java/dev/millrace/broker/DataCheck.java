package dev.millrace.broker;

import dev.millrace.broker.internal.block.DamagedBlockException;
import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.disk.blocks.CheckedBlocks;
import dev.millrace.broker.internal.engine.Engine;
import dev.millrace.broker.internal.journal.RecordConsumer;
import dev.millrace.broker.internal.journal.chronicle.StoredJournal;
import dev.millrace.broker.internal.keyspace.Keyspace;
import dev.millrace.broker.internal.keyspace.Salvage;
import dev.millrace.broker.internal.memory.DataLoader;
import dev.millrace.broker.journal.JournalException;
import dev.millrace.broker.time.ManualClock;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * What a data directory holds. A check replays it as a start would, reads every block that its
 * snapshot names, and changes nothing in it.
 *
 * @param keys how many keys the sound part holds
 * @param damage what cannot be read, with each file and position
 * @param losses what the sound part lacks
 */
public record DataCheck(long keys, List<String> damage, List<String> losses) {
  /**
   * Checks a backup, or the directory of a stopped broker.
   *
   * @throws JournalException if it is in use, holds no journal, or cannot be read
   */
  public static DataCheck of(Path directory) {
    return run(directory, null);
  }

  /** As {@link #of}, and stores the sound part in a directory that is new or empty. */
  public static DataCheck salvage(Path directory, Path target) {
    return run(directory, target);
  }

  public boolean isSound() {
    return damage.isEmpty();
  }

  private static DataCheck run(Path directory, @Nullable Path target) {
    // No timer fires, and no key expires at the start of time, so the data stays as it was stored.
    try (StoredJournal journal = new StoredJournal(directory);
        Broker broker = Broker.builder().clock(new ManualClock(Instant.EPOCH)).build()) {
      Engine engine = broker.unwrap(Engine.class);
      try (CheckedBlocks blocks = journal.blocks(engine.storedState().vitals())) {
        List<String> damage = new ArrayList<>();
        List<String> losses = new ArrayList<>();
        try (Salvage salvage = engine.call(() -> load(journal, blocks, engine, damage, losses))) {
          if (!damage.isEmpty()) {
            losses.addAll(0, salvage.findLosses());
          }
          if (target != null) {
            StoredJournal.create(target, salvage.image());
          }
          return new DataCheck(salvage.soundKeys(), List.copyOf(damage), List.copyOf(losses));
        }
      }
    } catch (IOException | UncheckedIOException | DamagedBlockException e) {
      throw new JournalException("The check of " + directory + " failed: " + e, e);
    }
  }

  /** Replays what is sound, adds what it finds to the two lists, and freezes the outcome. */
  private static Salvage load(
      StoredJournal journal,
      CheckedBlocks blocks,
      Engine engine,
      List<String> damage,
      List<String> losses) {
    Keyspace keyspace = engine.keyspace();
    keyspace.firesTimers(false);
    engine.commands().complete();
    engine.memory().useBlocks(blocks);
    DataLoader loader = new DataLoader(keyspace, engine.memory());
    AtomicReference<StoredJournal.Reading> first = new AtomicReference<>();
    keyspace.rebuild(out -> first.set(read(journal, loader.spillingAfter(out))));
    StoredJournal.Reading reading = Objects.requireNonNull(first.get());
    damage.addAll(blocks.endCheck());
    damage.addAll(reading.damage());
    losses.addAll(reading.losses());
    if (!reading.damage().isEmpty()) {
      // Once more, because the record that stopped the first reading may be half applied.
      byte[] cutKey =
          keyspace.rebuild(
              out -> read(journal, limit(loader.spillingAfter(out), reading.soundRecords())),
              reading.snapshotIsCut());
      if (cutKey != null) {
        losses.add(0, "the key " + Bytes.quote(cutKey) + ", which may be incomplete");
      }
    }
    return new Salvage(keyspace);
  }

  private static StoredJournal.Reading read(StoredJournal journal, RecordConsumer out) {
    try {
      return journal.read(out);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static RecordConsumer limit(RecordConsumer out, long count) {
    AtomicLong given = new AtomicLong();
    return (record, length) -> {
      if (given.incrementAndGet() <= count) {
        out.accept(record, length);
      }
    };
  }
}
