package dev.millrace.broker.internal.rdb;

import dev.millrace.broker.internal.command.Call;
import dev.millrace.broker.internal.command.Scratch;
import dev.millrace.broker.internal.keyspace.Database;
import dev.millrace.broker.internal.pubsub.Event;
import dev.millrace.broker.internal.pubsub.NotifyFlag;
import dev.millrace.broker.internal.reply.ErrorReply;
import dev.millrace.broker.internal.script.RestorePolicy;
import dev.millrace.broker.internal.script.Scripting;
import dev.millrace.broker.internal.types.Value;
import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;

/** The commands that give and take payloads. A payload ends with its version and its checksum. */
final class Payloads {
  private static final Event RESTORE = new Event(NotifyFlag.GENERIC, "restore");
  private static final int TRAILER_BYTES = Short.BYTES + Long.BYTES;
  private static final int MIN_PIECE_BYTES = 256;
  private static final int MAX_PIECE_BYTES = 8192;
  private static final int MAX_FREQUENCY = 255;

  private static final int MAX_PAYLOAD_BYTES = 1 << 30;

  private record Opened(RdbInput in, int version) {}

  private Payloads() {}

  static void dump(Call call) {
    Value value = call.db().read(call.arg(1));
    call.reply().bulkOrNull(value == null ? null : of(call, value));
  }

  static byte[] of(Call call, Value value) {
    try {
      int type = ValueWriter.typeOf(value, call.settings().rdbFormat());
      return seal(
          call,
          type,
          value.heapBytes(),
          out -> ValueWriter.write(value, type, out.unsignedByte(type)));
    } catch (RdbException e) {
      throw new ErrorReply("ERR " + e.getMessage());
    }
  }

  static void restore(Call call) {
    boolean replace = false;
    boolean absolute = false;
    Long idleSeconds = null;
    Long frequency = null;
    for (int i = 4; i < call.count(); i++) {
      if (call.is(i, "REPLACE")) {
        replace = true;
      } else if (call.is(i, "ABSTTL")) {
        absolute = true;
      } else if (frequency == null && call.is(i, "IDLETIME", 1)) {
        idleSeconds = natural(call, ++i, Long.MAX_VALUE, "IDLETIME value, must be >= 0");
      } else if (idleSeconds == null && call.is(i, "FREQ", 1)) {
        frequency = natural(call, ++i, MAX_FREQUENCY, "FREQ value, must be >= 0 and <= 255");
      } else {
        throw ErrorReply.syntax();
      }
    }
    if (!replace && call.db().contains(call.arg(1))) {
      throw new ErrorReply("BUSYKEY Target key name already exists.");
    }
    long ttlMillis = natural(call, 2, Long.MAX_VALUE, "TTL value, must be >= 0");
    Value value = readValue(call, open(call.arg(3)));
    // As on Redis, a sum that overflows is in the past.
    long deadlineMillis = Math.max(0, ttlMillis + (absolute ? 0 : call.nowMillis()));
    if (store(call, value, ttlMillis == 0 ? Database.NO_EXPIRY : deadlineMillis)) {
      call.keyspace().usage().restore(call.db(), call.arg(1), idleSeconds, frequency);
    }
    call.reply().ok();
  }

  static void dumpFunctions(Call call, Scripting scripting) {
    call.reply()
        .bulk(seal(call, Code.FUNCTION, 0, out -> writeFunctions(scripting.librarySources(), out)));
  }

  static void writeFunctions(List<byte[]> sources, RdbOutput out) {
    sources.forEach(source -> out.unsignedByte(Code.FUNCTION).string(source));
  }

  static void restoreFunctions(Call call, Scripting scripting) {
    if (call.count() > 4) {
      throw new ErrorReply(
          "ERR unknown subcommand or wrong number of arguments for '"
              + call.text(1)
              + "'. Try FUNCTION HELP.");
    }
    RestorePolicy policy =
        call.count() == 3 ? RestorePolicy.APPEND : call.keyword(3, RestorePolicy.values());
    if (policy == null) {
      throw new ErrorReply(
          "ERR Wrong restore policy given, value should be either FLUSH, APPEND or REPLACE.");
    }
    RdbInput in = open(call.arg(2)).in;
    long roomBytes = readingRoomBytes(call);
    in.limitMemory(() -> roomBytes - in.decodedBytes());
    List<byte[]> sources = new ArrayList<>();
    try {
      while (in.remaining() > 0) {
        RdbException.check(in.unsignedByte() == Code.FUNCTION, "given type is not a function");
        sources.add(in.string());
      }
    } catch (RdbException e) {
      throw new ErrorReply("ERR " + e.getMessage());
    }
    scripting.loadLibraries(sources, policy);
    call.reply().ok();
  }

  /** Says whether the key now exists. */
  private static boolean store(Call call, Value value, long deadlineMillis) {
    Database db = call.db();
    byte[] key = call.arg(1);
    if (deadlineMillis != Database.NO_EXPIRY
        && call.isInThePast(deadlineMillis)
        && !db.isRouted(key)) {
      db.deleteAndAnnounce(key);
      return false;
    }
    Value replaced = db.lookup(key);
    db.put(key, value, deadlineMillis);
    db.announce(key, RESTORE);
    if (replaced != null) {
      db.announceOverwrite(key, replaced.type(), value.type());
    }
    return true;
  }

  private static long natural(Call call, int position, long max, String complaint) {
    long value = call.longArg(position);
    if (value < 0 || value > max) {
      throw new ErrorReply("ERR Invalid " + complaint);
    }
    return value;
  }

  private static Value readValue(Call call, Opened payload) {
    try {
      Value value =
          new ValueReader(payload.in, payload.version, call.db(), readingRoomBytes(call))
              .read(payload.in.unsignedByte());
      RdbException.check(!value.isEmpty(), "the value is empty");
      RdbException.check(payload.in.remaining() == 0, "more bytes follow the value");
      Scratch scratch = new Scratch(call);
      scratch.countBytes(value.heapBytes());
      scratch.countRecorded(payload.in.recordedBytes());
      return value;
    } catch (RdbException e) {
      throw new ErrorReply("ERR Bad data format: " + e.getMessage());
    }
  }

  /** An inflated string and the value that is made of it may each take this much. */
  private static long readingRoomBytes(Call call) {
    return new Scratch(call).roomBytes() / 2;
  }

  private static byte[] seal(Call call, int type, long likelyBytes, Consumer<RdbOutput> body) {
    Scratch scratch = new Scratch(call);
    int capacity =
        (int)
            Math.max(
                MIN_PIECE_BYTES,
                Math.min(Math.min(likelyBytes, MAX_PAYLOAD_BYTES), scratch.roomBytes() / 4));
    ByteArrayOutputStream payload = new ByteArrayOutputStream(capacity);
    RdbOutput out =
        new RdbOutput(
            Math.max(MIN_PIECE_BYTES, Math.min(capacity / 16, MAX_PIECE_BYTES)),
            (piece, length) -> {
              scratch.countBuffered(length);
              if (payload.size() > MAX_PAYLOAD_BYTES) {
                throw new ErrorReply("ERR the payload is too large; use redis-cli --rdb");
              }
              payload.write(piece, 0, length);
            });
    body.accept(out);
    out.littleEndian(Code.versionOf(type), Short.BYTES).finish();
    return payload.toByteArray();
  }

  /** A checksum of zero means that none was taken. */
  private static Opened open(byte[] payload) {
    int length = payload.length - TRAILER_BYTES;
    if (length >= 0) {
      ByteBuffer trailer =
          ByteBuffer.wrap(payload, length, TRAILER_BYTES).order(ByteOrder.LITTLE_ENDIAN);
      int version = Short.toUnsignedInt(trailer.getShort());
      long checksum = trailer.getLong();
      if (Code.isKnownVersion(version)
          && (checksum == 0 || checksum == Crc64.update(0, payload, length + Short.BYTES))) {
        return new Opened(new RdbInput(payload, length), version);
      }
    }
    throw new ErrorReply("ERR DUMP payload version or checksum are wrong");
  }
}
