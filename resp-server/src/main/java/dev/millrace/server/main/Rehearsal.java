package dev.millrace.server.main;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.server.config.CommandLine;
import dev.millrace.server.config.ConfigException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;

/**
 * Starts, uses and restarts a private server, so that the JVM loads the classes that most servers
 * need. {@code bin/class-archive.sh} puts those in the class archive.
 */
public final class Rehearsal {
  private static final int PATIENCE_MILLIS = 120_000;
  private static final int POLL_MILLIS = 20;

  /** All the keys are in one slot, so that a cluster's node takes these too. */
  private static final String COMMANDS =
      """
      CLIENT SETINFO LIB-NAME rehearsal
      INFO
      CONFIG GET maxmemory
      SET {r}string 1 EX 100
      INCR {r}counter
      GET {r}string
      LPUSH {r}list a b
      BRPOP {r}list 1
      HSET {r}hash a 1
      HGETALL {r}hash
      SADD {r}set a
      ZADD {r}sorted 1.5 a
      ZRANGE {r}sorted 0 -1 WITHSCORES
      XADD {r}stream * a 1
      JOB.ADD {r}queue payload
      JOB.TAKE {r}queue
      PUBLISH channel message
      MULTI
      DEL {r}counter
      EXEC
      EVAL "local t = cmsgpack.unpack(cmsgpack.pack({1})) for i, v in ipairs(t) do \
      redis.call('SET', KEYS[1], cjson.encode({v}) .. i) end return t" 1 {r}script
      SCAN 0
      DBSIZE
      HELLO 3
      PING
      """;

  private Rehearsal() {}

  /** Takes a directory for the data. */
  public static void main(String[] args) throws IOException, ConfigException, InterruptedException {
    Main.main(new String[] {"--version"});
    for (String ending : List.of("SAVE\nSET after snapshot\nSHUTDOWN", "SHUTDOWN")) {
      int port = freePort();
      String password = UUID.randomUUID().toString();
      List<String> arguments =
          List.of("--dir", args[0], "--port", "" + port, "--requirepass", password);
      ServerProcess server =
          new ServerProcess(CommandLine.parse(arguments, InputStream.nullInputStream()));
      CompletableFuture<Exit> exit = CompletableFuture.supplyAsync(server::run);
      converse(port, password, ending);
      if (exit.join() != Exit.CLEAN) {
        throw new IOException("the server has failed");
      }
    }
  }

  /** A port of the loopback address that is free at this moment. */
  public static int freePort() throws IOException {
    try (ServerSocket free = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      return free.getLocalPort();
    }
  }

  /** Sends common commands, and then {@code ending}, which must make the server hang up. */
  public static void converse(int port, String password, String ending)
      throws IOException, InterruptedException {
    try (Socket socket = connect(port)) {
      socket.setSoTimeout(PATIENCE_MILLIS);
      String login = "*2\r\n$4\r\nAUTH\r\n$" + password.length() + "\r\n" + password + "\r\n";
      socket.getOutputStream().write((login + COMMANDS + ending + "\n").getBytes(UTF_8));
      socket.getInputStream().transferTo(OutputStream.nullOutputStream());
    }
  }

  private static Socket connect(int port) throws IOException, InterruptedException {
    for (int waited = 0; ; waited += POLL_MILLIS) {
      try {
        return new Socket(InetAddress.getLoopbackAddress(), port);
      } catch (ConnectException notYet) {
        if (waited > PATIENCE_MILLIS) {
          throw notYet;
        }
        Thread.sleep(POLL_MILLIS);
      }
    }
  }
}
