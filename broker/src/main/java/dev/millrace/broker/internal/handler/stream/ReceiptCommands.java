package dev.millrace.broker.internal.handler.stream;

import static dev.millrace.broker.internal.command.Flag.DENYOOM;
import static dev.millrace.broker.internal.command.Flag.FAST;
import static dev.millrace.broker.internal.command.Flag.WRITE;

import dev.millrace.broker.internal.bytes.Digests;
import dev.millrace.broker.internal.command.Call;
import dev.millrace.broker.internal.command.CommandTable;
import dev.millrace.broker.internal.command.KeyUse;
import dev.millrace.broker.internal.config.Directives;
import dev.millrace.broker.internal.keyspace.Database;
import dev.millrace.broker.internal.reply.ErrorReply;
import dev.millrace.broker.internal.types.stream.Receipts;
import dev.millrace.broker.internal.types.stream.StreamId;
import dev.millrace.broker.internal.types.stream.StreamValue;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** What goes with idempotent {@code XADD}: its limits, its receipts and their expiry. */
final class ReceiptCommands {
  private static final int EXPIRIES_PER_STEP = 128;
  private static final int NOT_GIVEN = 0;

  private ReceiptCommands() {}

  static void declare(CommandTable.Family streams) {
    streams
        .add("XCFGSET", -2, ReceiptCommands::configure)
        .syntax("key [IDMP-DURATION seconds:int] [IDMP-MAXSIZE count:int]")
        .summary("Sets how long and how many idempotent ids a stream keeps for each producer.")
        .flags(WRITE, FAST)
        .key(KeyUse.UPDATE);
    streams
        .add("XIDMPRECORD", 5, ReceiptCommands::record)
        .syntax("key pid iid stream-id")
        .summary("Ties a producer's idempotent id to an existing entry.")
        .flags(WRITE, DENYOOM, FAST)
        .key(KeyUse.UPDATE);
  }

  static void expire(Database database, byte[] key, long nowMillis) {
    StreamValue stream = database.write(key, StreamValue.TYPE);
    if (stream != null) {
      stream.receipts().expire(nowMillis, EXPIRIES_PER_STEP);
    }
  }

  /** Names a message by its pairs of field and value, in whatever order they come. */
  static byte[] digest(List<byte[]> strings) {
    List<byte[]> pairs = new ArrayList<>();
    for (int i = 0; i < strings.size(); i += 2) {
      byte[] field = strings.get(i);
      byte[] value = strings.get(i + 1);
      ByteBuffer pair = ByteBuffer.allocate(2 * Integer.BYTES + field.length + value.length);
      pairs.add(pair.putInt(field.length).putInt(value.length).put(field).put(value).array());
    }
    pairs.sort(Arrays::compare);
    MessageDigest digest = Digests.sha256();
    pairs.forEach(digest::update);
    return digest.digest();
  }

  private static void configure(Call call) {
    Receipts receipts = Streams.existing(Streams.write(call)).receipts();
    if (call.count() == 2) {
      throw new ErrorReply("ERR At least one parameter must be specified");
    }
    int seconds = NOT_GIVEN;
    int size = NOT_GIVEN;
    for (int position = 2; position < call.count(); position += 2) {
      if (call.is(position, "IDMP-DURATION", 1)) {
        seconds = limit(call, position, seconds, Directives.MAX_STREAM_IDMP_DURATION, "seconds");
      } else if (call.is(position, "IDMP-MAXSIZE", 1)) {
        size = limit(call, position, size, Directives.MAX_STREAM_IDMP_MAXSIZE, "entries");
      } else {
        throw ErrorReply.syntax();
      }
    }
    receipts.configure(
        seconds == NOT_GIVEN ? receipts.durationSeconds() : seconds,
        size == NOT_GIVEN ? receipts.maxPerProducer() : size);
    call.reply().ok();
  }

  private static int limit(Call call, int position, int earlier, int max, String unit) {
    String option = call.word(position);
    if (earlier != NOT_GIVEN) {
      throw new ErrorReply("ERR " + option + " specified multiple times");
    }
    long value = call.longArg(position + 1);
    if (value < 1 || value > max) {
      throw new ErrorReply("ERR " + option + " must be between 1 and " + max + " " + unit);
    }
    return (int) value;
  }

  private static void record(Call call) {
    StreamId id = Ids.exact(call.arg(4));
    byte[] producer = call.arg(2);
    byte[] message = call.arg(3);
    if (producer.length == 0 || message.length == 0) {
      String which = producer.length == 0 ? "producer" : "idempotent";
      throw new ErrorReply("ERR " + which + " ID must be non-empty");
    }
    StreamValue stream = Streams.existing(Streams.write(call));
    if (!stream.entries().contains(id)) {
      throw new ErrorReply("ERR No such message in stream");
    }
    StreamId known = stream.receipts().find(producer, message);
    if (known == null) {
      stream.receipts().add(producer, message, id);
    } else if (!known.equals(id)) {
      throw new ErrorReply("ERR IID already exists for this producer with a different stream ID");
    }
    call.reply().ok();
  }
}
