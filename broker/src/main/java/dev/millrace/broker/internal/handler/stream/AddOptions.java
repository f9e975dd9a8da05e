package dev.millrace.broker.internal.handler.stream;

import dev.millrace.broker.internal.command.Call;
import dev.millrace.broker.internal.reply.ErrorReply;
import dev.millrace.broker.internal.types.stream.References;
import dev.millrace.broker.internal.types.stream.StreamId;
import dev.millrace.broker.internal.types.stream.Trim;
import org.jspecify.annotations.Nullable;

/** The options of {@code XADD}, and those of them that {@code XTRIM} has too. */
final class AddOptions {
  private static final long NOT_GIVEN = -1;
  private static final long DEFAULT_LIMIT_BLOCKS = 100;
  private static final long DEFAULT_LIMIT_WITHOUT_BLOCK_SIZE = 10_000;
  private static final long MAX_DEFAULT_LIMIT = 1_000_000;

  boolean mayCreate = true;
  byte @Nullable [] producer;

  /** The producer's id for the message, or null if a digest of the content serves as its id. */
  byte @Nullable [] message;

  /** The id that was asked for; null for {@code *}. */
  @Nullable StreamId id;

  boolean hasOpenSequence;

  /** Where the options end, which for {@code XADD} is at the id. */
  int end = 2;

  private final Call call;
  private long maxLength = NOT_GIVEN;
  private @Nullable StreamId minId;
  private boolean approximate;
  private long limit = NOT_GIVEN;
  private @Nullable References references;

  private AddOptions(Call call) {
    this.call = call;
  }

  static AddOptions ofAdd(Call call) {
    AddOptions options = new AddOptions(call);
    while (options.end < call.count() && !Ids.is(call.arg(options.end), '*')) {
      if (!options.readTrimOption() && !options.readAddOption()) {
        options.readId();
        break;
      }
    }
    options.checkLimit(false);
    return options;
  }

  static AddOptions ofTrim(Call call) {
    AddOptions options = new AddOptions(call);
    while (options.end < call.count()) {
      if (!options.readTrimOption()) {
        throw ErrorReply.syntax();
      }
    }
    options.checkLimit(true);
    return options;
  }

  /** The trimming that the options ask for, if any. */
  @Nullable Trim trim(long blockEntries) {
    if (!trims()) {
      return null;
    }
    References policy = references == null ? References.KEEPREF : references;
    return new Trim(maxLength, minId, approximate, limit(blockEntries), policy);
  }

  private long limit(long blockEntries) {
    if (!approximate || limit != NOT_GIVEN) {
      return Streams.limitOrAll(limit);
    }
    return blockEntries == 0
        ? DEFAULT_LIMIT_WITHOUT_BLOCK_SIZE
        : Math.min(blockEntries, MAX_DEFAULT_LIMIT / DEFAULT_LIMIT_BLOCKS) * DEFAULT_LIMIT_BLOCKS;
  }

  private boolean trims() {
    return maxLength != NOT_GIVEN || minId != null;
  }

  private boolean readTrimOption() {
    if (call.is(end, "MAXLEN", 1)) {
      skipToThreshold();
      maxLength = notNegative("MAXLEN");
    } else if (call.is(end, "MINID", 1)) {
      skipToThreshold();
      minId = Ids.exact(call.arg(end));
    } else if (call.is(end, "LIMIT", 1)) {
      end++;
      limit = notNegative("LIMIT");
    } else if (references != null || (references = Streams.references(call, end)) == null) {
      return false;
    }
    end++;
    return true;
  }

  private void skipToThreshold() {
    if (trims()) {
      throw syntax("MAXLEN and MINID options at the same time are not compatible");
    }
    end++;
    approximate = call.is(end, "~", 1);
    end += approximate || call.is(end, "=", 1) ? 1 : 0;
  }

  private long notNegative(String option) {
    long value = call.longArg(end);
    if (value < 0) {
      throw new ErrorReply("ERR The " + option + " argument must be >= 0.");
    }
    return value;
  }

  private boolean readAddOption() {
    if (call.is(end, "NOMKSTREAM")) {
      mayCreate = false;
    } else if (call.is(end, "IDMPAUTO", 1)) {
      readProducer("IDMPAUTO");
    } else if (call.is(end, "IDMP", 2)) {
      readProducer("IDMP");
      message = nextNotEmpty("IDMP requires a non-empty idempotent ID");
    } else {
      return false;
    }
    end++;
    return true;
  }

  private void readProducer(String option) {
    if (producer != null) {
      throw syntax("IDMP/IDMPAUTO specified multiple times");
    }
    producer = nextNotEmpty(option + " requires a non-empty producer ID");
  }

  private byte[] nextNotEmpty(String complaint) {
    byte[] text = call.arg(++end);
    if (text.length == 0) {
      throw syntax(complaint);
    }
    return text;
  }

  private void readId() {
    byte[] text = call.arg(end);
    hasOpenSequence = Ids.hasOpenSequence(text);
    id = hasOpenSequence ? Ids.withOpenSequence(text) : Ids.exact(text);
    if (producer != null) {
      throw syntax("IDMP/IDMPAUTO can be used only with auto-generated IDs");
    }
  }

  private void checkLimit(boolean mustTrim) {
    if (limit > 0 && !trims()) {
      throw syntax("LIMIT cannot be used without specifying a trimming strategy");
    }
    if (mustTrim && !trims()) {
      throw syntax("XTRIM must be called with a trimming strategy");
    }
    if (limit != NOT_GIVEN && !approximate) {
      throw syntax("LIMIT cannot be used without the special ~ option");
    }
  }

  private static ErrorReply syntax(String complaint) {
    return new ErrorReply("ERR syntax error, " + complaint);
  }
}
