package dev.millrace.broker.internal.handler.hyperloglog;

import static dev.millrace.broker.internal.command.Flag.ADMIN;
import static dev.millrace.broker.internal.command.Flag.DENYOOM;
import static dev.millrace.broker.internal.command.Flag.WRITE;

import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.bytes.Longs;
import dev.millrace.broker.internal.command.Call;
import dev.millrace.broker.internal.command.CommandTable;
import dev.millrace.broker.internal.command.KeySpec;
import dev.millrace.broker.internal.command.KeyUse;
import dev.millrace.broker.internal.handler.common.Replies;
import dev.millrace.broker.internal.reply.ErrorReply;
import dev.millrace.broker.internal.types.StringValue;
import dev.millrace.broker.internal.types.hyperloglog.HyperLogLog;
import java.util.Arrays;

/** Commands that look inside a HyperLogLog. */
final class HyperLogLogDebugCommands {
  private static final int TESTED_ELEMENTS = 100_000;

  /** Six times the standard error. */
  private static final double TOLERANCE = 0.05;

  private HyperLogLogDebugCommands() {}

  static void declare(CommandTable.Family sketches) {
    sketches
        .add("PFDEBUG", 3, HyperLogLogDebugCommands::debug)
        .syntax("subcommand key")
        .summary("Shows a HyperLogLog's insides: ENCODING, DECODE, GETREG or TODENSE.")
        .flags(WRITE, DENYOOM, ADMIN)
        .keys(KeySpec.at(2, KeyUse.READ_AND_CACHE));
    sketches
        .add("PFSELFTEST", 1, HyperLogLogDebugCommands::selfTest)
        .summary("Checks that both encodings agree, and that their estimates are close.")
        .flags(ADMIN);
  }

  private static void debug(Call call) {
    StringValue string = call.db().read(call.arg(2), StringValue.TYPE);
    if (string == null) {
      throw new ErrorReply("ERR The specified key does not exist");
    }
    HyperLogLog sketch = new HyperLogLog(string);
    if (call.is(1, "ENCODING")) {
      call.reply().simple(sketch.isDense() ? "dense" : "sparse");
    } else if (call.is(1, "DECODE")) {
      if (sketch.isDense()) {
        throw new ErrorReply("ERR HLL encoding is not sparse");
      }
      call.reply().bulk(sketch.describeRuns());
    } else if (call.is(1, "TODENSE")) {
      Replies.flag(call.reply(), makeDense(call, sketch));
    } else if (call.is(1, "GETREG")) {
      byte[] registers = sketch.registers();
      makeDense(call, sketch);
      call.reply().array(registers.length);
      for (byte register : registers) {
        call.reply().integer(register);
      }
    } else {
      String name = Bytes.excerpt(call.arg(1));
      throw new ErrorReply("ERR Unknown PFDEBUG subcommand '" + name + "'");
    }
  }

  private static boolean makeDense(Call call, HyperLogLog sketch) {
    boolean sparse = !sketch.isDense();
    if (sparse) {
      HyperLogLogCommands.writeOrCreate(call.db(), call.arg(2)).makeDense();
    }
    return sparse;
  }

  private static void selfTest(Call call) {
    HyperLogLog growing = new HyperLogLog(new StringValue(HyperLogLog.empty()));
    HyperLogLog dense = new HyperLogLog(new StringValue(HyperLogLog.empty()));
    dense.makeDense();
    int maxSparseBytes = HyperLogLogCommands.maxSparseBytes(call);
    for (int added = 1, checkAt = 1; added <= TESTED_ELEMENTS; added++) {
      byte[] element = Longs.format(added);
      growing.add(element, maxSparseBytes);
      dense.add(element, maxSparseBytes);
      if (added == checkAt) {
        if (!Arrays.equals(growing.registers(), dense.registers())
            || growing.count() != dense.count()
            || Math.abs(dense.count() - added) > added * TOLERANCE) {
          throw new ErrorReply("ERR TESTFAILED after " + added + " elements");
        }
        checkAt *= 10;
      }
    }
    call.reply().ok();
  }
}
