package dev.millrace.broker.internal.keyspace;

import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.collection.PackedEntry;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/** The ways to go through a database's keys. None gives a key that is expired or hidden. */
public final class KeyListing {
  private final Database db;
  private final RandomGenerator random;

  KeyListing(Database db, RandomGenerator random) {
    this.db = db;
    this.random = random;
  }

  /** One step of a scan; see {@code ByteTable.scan}. */
  public long scan(long cursor, long count, Consumer<byte[]> visitor) {
    return db.table.keys.scan(cursor, count, stored -> visitIfLive(stored, visitor));
  }

  /** The visitor must not use the database. */
  public void forEach(Consumer<byte[]> visitor) {
    db.table.keys.forEach(stored -> visitIfLive(stored, visitor));
  }

  /** The keys of job queues, or of foreign queues, in byte order from {@code first} on. */
  public List<byte[]> queues(byte[] first, int count, boolean ofForeign, Predicate<byte[]> wanted) {
    List<byte[]> keys = new ArrayList<>();
    Iterator<Entry> entries = db.table.queueNames.from(first, ofForeign).iterator();
    while (keys.size() < count && entries.hasNext()) {
      Entry entry = entries.next();
      if (isListed(entry) && wanted.test(entry.key())) {
        keys.add(entry.key());
      }
    }
    return keys;
  }

  /** The keys of the job queues that begin so, in order. */
  public List<byte[]> queuesBeginning(byte[] prefix) {
    List<byte[]> keys = new ArrayList<>();
    for (Entry entry : db.table.queueNames.from(prefix, false)) {
      byte[] key = entry.key();
      if (!Bytes.startsWith(key, prefix)) {
        break;
      }
      if (isListed(entry)) {
        keys.add(key);
      }
    }
    return keys;
  }

  public byte @Nullable [] random() {
    // The tries are bounded because expired keys stay while the journal takes no writes.
    for (int tries = db.size(); tries > 0 && db.size() > 0; tries--) {
      byte[] key = PackedEntry.keyOf(db.table.keys.random(random));
      if (!db.changes.isHidden(key) && db.contains(key)) {
        return key;
      }
    }
    return null;
  }

  private boolean isListed(Entry entry) {
    return !KeyExpiry.isExpired(db, entry) && !db.changes.isHidden(entry.key());
  }

  private void visitIfLive(Object stored, Consumer<byte[]> visitor) {
    if (!KeyExpiry.isExpired(db, stored)) {
      byte[] key = PackedEntry.keyOf(stored);
      if (!db.changes.isHidden(key)) {
        visitor.accept(key);
      }
    }
  }
}
