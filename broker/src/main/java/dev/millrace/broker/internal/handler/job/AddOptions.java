package dev.millrace.broker.internal.handler.job;

import dev.millrace.broker.internal.jobs.AddResult;
import dev.millrace.broker.internal.jobs.AddStatus;
import dev.millrace.broker.internal.jobs.Producer;
import dev.millrace.broker.internal.reply.ErrorReply;
import dev.millrace.broker.internal.reply.ReplySink;
import org.jspecify.annotations.Nullable;

/** The options that apply to a whole add command. They may stand among those of any of its jobs. */
final class AddOptions {
  static final String SYNTAX =
      "[WITHSTATUS] [FOLLOWUP] [OVERLIMIT]"
          + " [PRODUCER producer serial:int oldest-serial:int [REMEMBER milliseconds:int]]";

  @Nullable Producer producer;
  boolean overLimit;
  private boolean withStatus;

  /** Reads one option, if the next argument is one. */
  boolean read(Args args) {
    if (args.skip("PRODUCER")) {
      readProducer(args);
    } else if (args.skip("WITHSTATUS")) {
      withStatus = true;
    } else if (args.skip("FOLLOWUP")) {
      args.call.memory().useReserve();
    } else {
      return readOverLimit(args);
    }
    return true;
  }

  boolean readOverLimit(Args args) {
    boolean given = args.skip("OVERLIMIT");
    overLimit |= given;
    return given;
  }

  /** Without {@code WITHSTATUS}, nil says that a job was not replaced because it is running. */
  void write(ReplySink reply, AddResult result) {
    if (withStatus) {
      reply.array(2);
      reply.bulkOrNull(result.id());
      reply.bulk(result.status().label());
    } else {
      reply.bulkOrNull(result.status() == AddStatus.ACTIVE ? null : result.id());
    }
  }

  private void readProducer(Args args) {
    if (producer != null) {
      throw new ErrorReply("ERR a command has at most one PRODUCER");
    }
    byte[] name = args.nonEmpty("PRODUCER");
    if (name.length > Producer.MAX_NAME_BYTES) {
      throw new ErrorReply("ERR PRODUCER takes at most " + Producer.MAX_NAME_BYTES + " bytes");
    }
    long serial = args.number("the serial", 1, Producer.MAX_SERIAL);
    long oldest = args.number("the oldest serial", 1, serial);
    long rememberMillis = args.skip("REMEMBER") ? args.millis("REMEMBER", 0) : 0;
    producer = new Producer(name, serial, oldest, rememberMillis);
  }
}
