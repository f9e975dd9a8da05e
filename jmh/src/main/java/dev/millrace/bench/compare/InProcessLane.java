package dev.millrace.bench.compare;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.millrace.bench.compare.SweepCase.Pick;
import dev.millrace.broker.BrokerConnection;
import dev.millrace.broker.Reply;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.util.Arrays;
import java.util.List;

/** Calls a broker in this JVM, one command at a time. */
final class InProcessLane implements Lane.Direct {
  private final ThreadMXBean threads = ManagementFactory.getThreadMXBean();
  private final ThreadTimes process = new ThreadTimes(ProcessHandle.current().pid());
  private final BrokerConnection connection;
  private String dump = "";
  private long cpuNanos;

  InProcessLane(BrokerConnection connection) {
    this.connection = connection;
  }

  @Override
  public void begin(SweepCase sweepCase) {
    dump = sweepCase.text.contains(SweepCase.DUMP) ? call("DUMP", "k") : "";
  }

  @Override
  public Batch prepare(SweepCase sweepCase, List<Pick> picks) {
    return prepare(sweepCase.expand(picks, word -> word.equals(SweepCase.DUMP) ? dump : word));
  }

  @Override
  public Batch prepare(List<String[]> commands) {
    List<Object[]> arguments = commands.stream().map(InProcessLane::argumentsOf).toList();
    return () -> {
      long start = threads.getCurrentThreadCpuTime();
      for (int i = 0; i < commands.size(); i++) {
        connection.call(commands.get(i)[0], arguments.get(i));
      }
      cpuNanos += threads.getCurrentThreadCpuTime() - start;
    };
  }

  @Override
  public String call(String... words) {
    Reply reply = connection.call(words[0], argumentsOf(words));
    return reply instanceof Reply.Bulk ? new String(reply.asBytes(), ISO_8859_1) : reply.toString();
  }

  /** Of the calling thread alone, since the collector also works for the other lanes' client. */
  @Override
  public long cpuNanos() {
    return cpuNanos;
  }

  @Override
  public long compilerNanos() throws IOException {
    return process.compilerNanos();
  }

  private static Object[] argumentsOf(String[] words) {
    Object[] arguments = new Object[words.length - 1];
    Arrays.setAll(arguments, i -> words[i + 1].getBytes(ISO_8859_1));
    return arguments;
  }
}
