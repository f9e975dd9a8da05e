package dev.millrace.server.junit;

import dev.millrace.broker.internal.bytes.Bytes;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Queue;

/** The latest commands. It shares their bytes, which never change. Guarded by the engine. */
final class CommandLog {
  private static final int MAX_COMMANDS = 10_000;
  private static final long MAX_BYTES = 32 << 20;

  private final Queue<byte[][]> commands = new ArrayDeque<>();
  private long heapBytes;

  void add(byte[][] args) {
    // A command that blocks may replace an argument.
    commands.add(args.clone());
    heapBytes += heapBytes(args);
    while (commands.size() > MAX_COMMANDS || (heapBytes > MAX_BYTES && commands.size() > 1)) {
      heapBytes -= heapBytes(commands.remove());
    }
  }

  List<ReceivedCommand> commands() {
    return commands.stream().map(ReceivedCommand::new).toList();
  }

  void clear() {
    commands.clear();
    heapBytes = 0;
  }

  private static long heapBytes(byte[][] args) {
    long total = 0;
    for (byte[] arg : args) {
      total += Bytes.heapBytes(arg.length);
    }
    return total;
  }
}
