package dev.millrace.broker.internal.rdb;

import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.config.HeapShares;
import dev.millrace.broker.internal.engine.Engine;
import dev.millrace.broker.internal.jobs.route.ExpiryRoutes;
import dev.millrace.broker.internal.keyspace.Database;
import dev.millrace.broker.internal.keyspace.Keyspace;
import dev.millrace.broker.internal.memory.MemoryLimit;
import dev.millrace.broker.internal.reply.ErrorReply;
import dev.millrace.broker.internal.script.RestorePolicy;
import dev.millrace.broker.internal.script.Scripting;
import dev.millrace.broker.internal.types.Value;
import dev.millrace.broker.journal.JournalException;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Reads an RDB file into the keyspace. As in a replay, nothing is recorded, announced or expired.
 */
public final class FileImport {
  private static final Logger LOG = LoggerFactory.getLogger(FileImport.class);
  private static final int SIGNATURE_BYTES = 9;
  private static final int FIRST_VERSION_WITH_CHECKSUM = 5;
  private static final int PROGRESS_STEPS = 20;
  private static final long MIN_PROGRESS_BYTES = 8 << 20;

  private final RdbInput in;
  private final Keyspace keyspace;
  private final MemoryLimit memory;
  private int databaseCount;
  private final List<byte[]> libraries = new ArrayList<>();
  private Database database;
  private long deadlineMillis = Database.NO_EXPIRY;
  private long keys;
  private int version;
  private int streamDatabase;
  private long checksum;
  private @Nullable Visitor visitor;

  /** Sees the contents of a file, in place of a keyspace that would store them. */
  public interface Visitor {
    /** The deadline may be {@link Database#NO_EXPIRY}. */
    void key(int database, byte[] key, Value value, long deadlineMillis);

    /** An expiry route in its stored form. */
    void route(int database, byte[] route);
  }

  public FileImport(InputStream source, long totalBytes, Engine engine) {
    in = new RdbInput(source, totalBytes);
    keyspace = engine.keyspace();
    memory = engine.memory();
    databaseCount = engine.settings().databases();
    database = keyspace.database(0);
  }

  static void run(Path file, Engine engine, Scripting scripting) {
    try (InputStream source = Files.newInputStream(file)) {
      FileImport reader = new FileImport(source, Files.size(file), engine);
      engine.keyspace().rebuild(unused -> reader.readAll(file, scripting));
    } catch (RdbException e) {
      engine.keyspace().rebuild(nothing -> {});
      throw failure(file, String.valueOf(e.getMessage()));
    } catch (IOException | UncheckedIOException e) {
      throw failure(file, e.toString());
    }
  }

  /**
   * Reads whole keys until about so many bytes are read, and says whether more follow. The caller
   * holds the engine, and has the keyspace record nothing.
   *
   * @throws RdbException naming the cause, and the key if there is one
   */
  public boolean readSome(long bytes, Scripting scripting) {
    if (readUntil(in.offset() + bytes)) {
      return true;
    }
    keyspace.expiryRouter().deliverOutboxes(keyspace.database(0), this::settleAndSpill);
    try {
      scripting.loadLibraries(libraries, RestorePolicy.APPEND);
    } catch (ErrorReply e) {
      throw new RdbException("a function library does not load: " + e.line());
    }
    return false;
  }

  /**
   * The database that a primary's stream has selected where it follows this file. A primary that is
   * itself a replica passes its stream on unchanged, so it does not select one again.
   */
  public int streamDatabase() {
    return streamDatabase;
  }

  /**
   * Reads the whole file and stores nothing, so the engine holds only one value at a time. The
   * caller holds the engine.
   *
   * @return the sources of the function libraries
   * @throws RdbException naming the cause, and the key if there is one
   */
  public List<byte[]> visitAll(Visitor contents) {
    visitor = contents;
    databaseCount = Keyspace.MAX_DATABASES;
    readUntil(Long.MAX_VALUE);
    return libraries;
  }

  /** The checksum of what has been read, up to the one that ends the file. */
  public long checksum() {
    return checksum;
  }

  private boolean readUntil(long offset) {
    try {
      return readItems(offset);
    } catch (RdbException e) {
      throw new RdbException(e.getMessage() + " (at byte " + in.offset() + ")");
    } catch (ErrorReply | OutOfMemoryError full) {
      throw new RdbException(
          "the heap is full after " + keys + " keys; give the JVM more with -Xmx");
    }
  }

  private void readAll(Path file, Scripting scripting) {
    long totalBytes = in.remaining();
    LOG.info("Importing {} ({} bytes)", file, totalBytes);
    while (readSome(Math.max(MIN_PROGRESS_BYTES, totalBytes / PROGRESS_STEPS), scripting)) {
      LOG.info("Importing: {}%, {} keys", in.offset() * 100 / totalBytes, keys);
    }
    LOG.info("Read {} keys and {} function libraries from {}", keys, libraries.size(), file);
  }

  private static JournalException failure(Path file, String cause) {
    return new JournalException(
        "Cannot import "
            + file
            + ": "
            + cause
            + ". Nothing was imported, and the file is unchanged. To start empty, move it away.");
  }

  private int readVersion() {
    String signature = Bytes.text(in.bytes(Math.min(SIGNATURE_BYTES, in.remaining())));
    RdbException.check(signature.matches("(REDIS0|VALKEY|MILLRC)\\d{3}"), "it is no RDB file");
    int number = Integer.parseInt(signature.substring(SIGNATURE_BYTES - 3));
    if (!Code.isKnownVersion(number) || !signature.equals(Code.signature(number))) {
      String known =
          signature.startsWith("MILLRC")
              ? "that of this Millrace"
              : "those of Redis 8.8 and Valkey 9";
      throw new RdbException("its version, " + signature + ", is newer than " + known);
    }
    return number;
  }

  /** Says whether it stopped at that offset, before the end. */
  private boolean readItems(long untilOffset) {
    if (in.offset() == 0) {
      version = readVersion();
    }
    for (int code = in.unsignedByte(); code != Code.END; code = in.unsignedByte()) {
      readItem(code);
      if (in.offset() >= untilOffset) {
        return true;
      }
    }
    checksum = in.checksum();
    if (version >= FIRST_VERSION_WITH_CHECKSUM) {
      long stored = in.signed(Long.BYTES);
      // Under "rdbchecksum no" it is zero.
      RdbException.check(stored == checksum || stored == 0, "its checksum is wrong");
    }
    RdbException.check(
        in.remaining() == 0 || endsWithTransferMark(),
        "more bytes follow its end, as in an AOF file");
    return false;
  }

  /**
   * When {@code redis-cli --rdb -} writes to a pipe, it cannot cut off the mark that ends the
   * transfer. So a file may end with it.
   */
  private boolean endsWithTransferMark() {
    return in.remaining() == Code.TRANSFER_MARK_BYTES
        && Bytes.text(in.bytes(in.remaining())).matches("\\p{XDigit}+");
  }

  private void readItem(int code) {
    in.limitMemory(this::roomBytes);
    switch (code) {
      case Code.SELECT_DATABASE -> select(in.number());
      case Code.DEADLINE_MILLIS -> deadlineMillis = Math.max(0, in.signed(Long.BYTES));
      case Code.DEADLINE_SECONDS -> deadlineMillis = Math.max(0, in.signed(Integer.BYTES) * 1000);
      case Code.FUNCTION -> libraries.add(in.string());
      case Code.AUXILIARY -> readAuxiliary(Bytes.text(in.string()), Bytes.text(in.string()));
      case Code.FREQUENCY -> in.unsignedByte();
      case Code.IDLE_TIME -> skipNumbers(1);
      case Code.TABLE_SIZES -> skipNumbers(2);
      case Code.SLOT_SIZES -> skipNumbers(3);
      case Code.MODULE_DATA -> Modules.skipAuxiliaryData(in);
      case Code.KEY_METADATA ->
          throw RdbException.unsupported(
              version == Code.VERSION_VALKEY_9
                  ? "a slot migration that is under way"
                  : "the metadata that modules attach to keys");
      case Code.MILLRACE_ROUTE -> readRoute(in.string());
      default -> readKey(code, in.string());
    }
  }

  private void readAuxiliary(String name, String value) {
    if (name.equals("repl-stream-db") && value.matches("\\d{1,9}")) {
      streamDatabase = Integer.parseInt(value);
    }
  }

  private void select(long index) {
    if (index < 0 || index >= databaseCount) {
      throw new RdbException(
          "it uses database "
              + index
              + ", and Millrace has "
              + databaseCount
              + " databases; raise the setting databases");
    }
    database = keyspace.database((int) index);
  }

  private void readRoute(byte[] route) {
    try {
      ExpiryRoutes.restore(keyspace.metadata(), database.index(), route);
    } catch (IndexOutOfBoundsException | ArithmeticException | IllegalArgumentException e) {
      throw new RdbException("an expiry route is damaged");
    }
    if (visitor != null) {
      visitor.route(database.index(), route);
    }
  }

  private long roomBytes() {
    return HeapShares.LOADABLE_BYTES - keyspace.heapBytes();
  }

  private void skipNumbers(int count) {
    for (int i = 0; i < count; i++) {
      in.number();
    }
  }

  /** A key whose deadline has passed is kept too, and expires in the usual way. */
  private void readKey(int type, byte[] key) {
    try {
      RdbException.check(!database.contains(key), "it occurs twice");
      Value value =
          new ValueReader(in, version, database, roomBytes())
              .spillingWith(memory::spill)
              .read(type);
      if (!value.isEmpty()) {
        take(key, value);
        keys++;
      }
    } catch (RdbException e) {
      throw e.atKey(database.index(), key);
    }
    deadlineMillis = Database.NO_EXPIRY;
  }

  private void take(byte[] key, Value value) {
    if (visitor != null) {
      visitor.key(database.index(), key, value, deadlineMillis);
    } else {
      database.put(key, value, deadlineMillis);
      settleAndSpill();
    }
  }

  private void settleAndSpill() {
    keyspace.settle();
    while (memory.spill()) {}
  }
}
