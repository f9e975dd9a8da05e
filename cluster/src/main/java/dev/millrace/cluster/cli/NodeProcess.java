package dev.millrace.cluster.cli;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.PrintWriter;
import java.lang.management.ManagementFactory;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** A node that runs as a child of this process, and whose output is shown under its port. */
final class NodeProcess {
  final int port;
  final Process process;
  private final Thread relay;

  NodeProcess(int port, List<String> arguments, PrintWriter out, PrintWriter errors)
      throws IOException {
    this.port = port;
    List<String> command = new ArrayList<>();
    command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    command.addAll(ManagementFactory.getRuntimeMXBean().getInputArguments());
    command.addAll(List.of("-cp", System.getProperty("java.class.path")));
    command.addAll(List.of(ClusterCommand.class.getName(), "node", NodeCommand.UNTIL_EOF));
    command.addAll(arguments);
    process = new ProcessBuilder(command).start();
    relay(process.inputReader(), out);
    relay = relay(process.errorReader(), errors);
  }

  /** Unlike {@link Process#destroy}, it leaves the node's last words readable. */
  void askToStop() {
    process.toHandle().destroy();
  }

  int awaitExit() throws InterruptedException {
    relay.join();
    return process.waitFor();
  }

  private Thread relay(BufferedReader from, PrintWriter to) {
    Thread thread = new Thread(() -> from.lines().forEach(line -> to.println(port + ": " + line)));
    thread.setDaemon(true);
    thread.start();
    return thread;
  }
}
