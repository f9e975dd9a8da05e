package dev.millrace.client.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.Map;

/**
 * Runs a few commands, so that the JVM loads the classes that most runs need. {@code
 * bin/class-archive.sh} puts those in the class archive. This jar has no broker, so the commands go
 * to a stand-in that lets the client connect, and then refuses everything.
 */
public final class Rehearsal {
  private static final Map<String, String> REPLIES =
      Map.of(
          "HELLO", "%2\r\n+version\r\n+8.0.0\r\n+proto\r\n:3\r\n",
          "CLIENT", "+OK\r\n",
          "PING", "+PONG\r\n");

  private Rehearsal() {}

  public static void main(String[] args) throws IOException {
    Main.configureLibraries();
    try (ServerSocket listener = new ServerSocket(0, 8, InetAddress.getLoopbackAddress())) {
      inBackground(
          () -> {
            while (true) {
              Socket socket = listener.accept();
              inBackground(() -> answer(socket));
            }
          });
      String url = "redis://127.0.0.1:" + listener.getLocalPort();
      for (String command :
          new String[] {"add queue --file - --timeout 1s --json", "status", "list queue", "-h"}) {
        InputStream lines = new ByteArrayInputStream("{\"a\":[1]}\n".getBytes(UTF_8));
        Console console = new Console(lines, OutputStream.nullOutputStream(), System.err);
        new JobsCommand(console, Map.of("MILLRACE_URL", url), stop -> {})
            .execute(command.split(" ", -1));
      }
    }
  }

  /** A command's name is the second line after the one that opens its array. */
  private static void answer(Socket socket) throws IOException {
    try (socket) {
      BufferedReader in = new BufferedReader(new InputStreamReader(socket.getInputStream(), UTF_8));
      for (String line = in.readLine(); line != null; line = in.readLine()) {
        if (line.startsWith("*") && in.readLine() != null) {
          String reply = REPLIES.getOrDefault("" + in.readLine(), "-ERR this is a rehearsal\r\n");
          socket.getOutputStream().write(reply.getBytes(UTF_8));
        }
      }
    }
  }

  private interface SocketTask {
    void run() throws IOException;
  }

  private static void inBackground(SocketTask task) {
    Thread thread =
        new Thread(
            () -> {
              try {
                task.run();
              } catch (IOException closed) {
                // The rehearsal has ended, or the client has hung up.
              }
            });
    thread.setDaemon(true);
    thread.start();
  }
}
