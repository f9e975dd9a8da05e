package dev.millrace.broker.internal.script;

import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.collection.ByteTable;
import dev.millrace.broker.internal.collection.Keyed;
import dev.millrace.broker.internal.memory.MemoryLimit;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Scripts by digest. Those that only {@code EVAL} brought are forgotten when unused, as on Redis.
 * Loaded ones stay, but may lose their classes and be compiled again, which bounds class memory.
 */
final class ScriptCache {
  /** The compiled code of each group may take the heap's size divided by this. */
  private static final int CODE_FRACTION = 64;

  /** Room for the scripts of a BullMQ worker and its producer. */
  private static final long MIN_CODE_BYTES = 2 << 20;

  private static final int ENTRY_BYTES = 160;

  private final long seed;
  private final MemoryLimit memory;
  private final Group evictable = new Group(500);
  private final Group loadedAndCompiled = new Group(2000);
  private ByteTable<Entry> entries;
  private long uses;
  private long evictions;
  private long countedBytes;

  private static final class Entry extends Keyed {
    final byte[] source;
    @Nullable Script script;
    long codeBytes;

    /**
     * When it was last used. The oldest entry is found by a scan, which costs far less than the
     * compilation that needs the room.
     */
    long lastUse;

    Entry(byte[] digest, byte[] source) {
      super(digest);
      this.source = source;
    }

    long heapBytes() {
      return ENTRY_BYTES + Bytes.heapBytes(source.length);
    }
  }

  /** Compiled entries, of which only so many may be kept. */
  private final class Group {
    private final int maxEntries;
    private final List<Entry> members = new ArrayList<>();
    private long codeBytes;

    Group(int maxEntries) {
      this.maxEntries = maxEntries;
    }

    void add(Entry entry) {
      members.add(entry);
      codeBytes += entry.codeBytes;
    }

    boolean remove(Entry entry) {
      boolean present = members.remove(entry);
      codeBytes -= present ? entry.codeBytes : 0;
      return present;
    }

    void clear() {
      count(-codeBytes);
      members.clear();
      codeBytes = 0;
    }

    /** Removes the least recently used until it is within its bounds, but never the last. */
    void trim(Consumer<Entry> onRemoval) {
      long maxBytes = Math.max(MIN_CODE_BYTES, memory.heap().heapBytes() / CODE_FRACTION);
      while (members.size() > (codeBytes > maxBytes ? 1 : maxEntries)) {
        Entry oldest = Collections.min(members, Comparator.comparingLong(entry -> entry.lastUse));
        remove(oldest);
        count(-oldest.codeBytes);
        onRemoval.accept(oldest);
      }
    }
  }

  ScriptCache(long seed, MemoryLimit memory) {
    this.memory = memory;
    this.seed = seed;
    entries = new ByteTable<>(seed);
  }

  int size() {
    return entries.size();
  }

  long heapBytes() {
    return countedBytes;
  }

  private void count(long change) {
    countedBytes += change;
    memory.countOutsideBytes(change);
  }

  long evictions() {
    return evictions;
  }

  void resetEvictions() {
    evictions = 0;
  }

  void clear() {
    entries.forEach(entry -> count(-entry.heapBytes()));
    entries = new ByteTable<>(seed);
    evictable.clear();
    loadedAndCompiled.clear();
  }

  boolean contains(byte[] digest) {
    return entry(digest) != null;
  }

  @Nullable Script find(byte[] digest) {
    Entry entry = entry(digest);
    return entry == null ? null : use(entry, loadedAndCompiled);
  }

  /** The script with this source, which stays known while it is in use. */
  Script remember(byte[] source) {
    byte[] digest = Sha1.hex(source);
    Script known = find(digest);
    return known != null ? known : add(new Entry(digest, source), evictable);
  }

  /** The script with this source, which stays known for good. */
  Script load(byte[] source) {
    byte[] digest = Sha1.hex(source);
    Entry known = entries.get(digest);
    if (known == null) {
      Entry entry = new Entry(digest, source);
      memory.requireRoom(entry.heapBytes());
      return add(entry, loadedAndCompiled);
    }
    if (evictable.members.contains(known)) {
      memory.requireRoom(known.heapBytes());
      evictable.remove(known);
      loadedAndCompiled.add(known);
    }
    return use(known, loadedAndCompiled);
  }

  private @Nullable Entry entry(byte[] digest) {
    Entry entry = entries.get(digest);
    return entry != null || digest.length != Sha1.HEX_LENGTH
        ? entry
        : entries.get(Bytes.of(Bytes.text(digest).toLowerCase(Locale.ROOT)));
  }

  private Script add(Entry entry, Group group) {
    Script script = use(entry, group);
    entries.put(entry.key(), entry);
    count(entry.heapBytes());
    return script;
  }

  /** Compiles the entry if it has no classes, and then adds it to the group. */
  private Script use(Entry entry, Group group) {
    entry.lastUse = ++uses;
    Script script = entry.script;
    if (script == null) {
      script = compile(entry);
      entry.script = script;
      entry.codeBytes = Interpreter.keptBytes(script);
      count(entry.codeBytes);
      group.add(entry);
      trim();
    }
    return script;
  }

  private void trim() {
    evictable.trim(
        entry -> {
          entries.remove(entry.key());
          count(-entry.heapBytes());
          evictions++;
        });
    loadedAndCompiled.trim(entry -> entry.script = null);
  }

  private Script compile(Entry entry) {
    Set<ScriptFlag> flags = Shebang.scriptFlags(entry.source);
    return new Script(
        ScriptKind.SCRIPT,
        Bytes.text(entry.key()),
        Interpreter.compile(ScriptKind.SCRIPT, entry.source, memory.heap()),
        flags);
  }
}
