package dev.millrace.broker;

import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.engine.Engine;
import dev.millrace.broker.internal.journal.RecordConsumer;
import dev.millrace.broker.internal.journal.StateImage;
import dev.millrace.broker.internal.journal.chronicle.StoredJournal;
import dev.millrace.broker.internal.keyspace.Keyspace;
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
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * What a data directory holds. A check replays it into memory as a start would, and changes nothing
 * in it.
 *
 * @param keys how many keys the sound part holds
 * @param damage why a broker would refuse to start, with each file and position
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
      Keyspace keyspace = broker.unwrap(Engine.class).keyspace();
      broker.unwrap(Engine.class).run(() -> keyspace.firesTimers(false));
      broker.unwrap(Engine.class).run(broker.unwrap(Engine.class).commands()::complete);
      DataCheck check = broker.unwrap(Engine.class).call(() -> load(journal, keyspace));
      if (target != null) {
        try (StateImage image = broker.unwrap(Engine.class).call(keyspace::freeze)) {
          StoredJournal.create(target, image);
        }
      }
      return check;
    } catch (IOException | UncheckedIOException e) {
      throw new JournalException("The check of " + directory + " failed: " + e, e);
    }
  }

  private static DataCheck load(StoredJournal journal, Keyspace keyspace) {
    AtomicReference<StoredJournal.Reading> first = new AtomicReference<>();
    keyspace.rebuild(out -> first.set(read(journal, out)));
    StoredJournal.Reading reading = Objects.requireNonNull(first.get());
    List<String> losses = new ArrayList<>(reading.losses());
    if (!reading.damage().isEmpty()) {
      // Once more, because the record that stopped the first reading may be half applied.
      byte[] cutKey =
          keyspace.rebuild(
              out -> read(journal, limit(out, reading.soundRecords())), reading.snapshotIsCut());
      if (cutKey != null) {
        losses.add(0, "the key " + Bytes.quote(cutKey) + ", which may be incomplete");
      }
    }
    long keys =
        IntStream.range(0, Keyspace.DATABASE_COUNT)
            .mapToLong(index -> keyspace.database(index).size())
            .sum();
    return new DataCheck(keys, List.copyOf(reading.damage()), List.copyOf(losses));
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
