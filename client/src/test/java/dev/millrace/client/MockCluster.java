package dev.millrace.client;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.millrace.broker.Broker;
import dev.millrace.broker.BrokerConnection;
import dev.millrace.broker.Reply;
import dev.millrace.broker.internal.bytes.HashSlot;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.stream.Collectors;

/**
 * Two shards, each of half the slots, whose leaders fail on demand. Every node is a front for one
 * broker, so a new leader has all that the old one wrote.
 */
final class MockCluster implements AutoCloseable {
  enum Mishap {
    /** The old leader says {@code MOVED}. */
    HANDS_OVER,
    /** The old leader says {@code ASK}. */
    MOVES,
    /** The old leader closes its connections, without the replies that it owes. */
    DIES,
    /** The old leader keeps its connections, and says nothing more. */
    FREEZES
  }

  private final Broker broker;
  private final ExecutorService threads = Executors.newCachedThreadPool();
  private final List<Node> nodes = new CopyOnWriteArrayList<>();
  private final AtomicReferenceArray<Node> leaders = new AtomicReferenceArray<>(2);

  MockCluster(Broker broker) throws IOException {
    this.broker = broker;
    leaders.set(0, new Node(0));
    leaders.set(1, new Node(0));
  }

  static int shardOf(String key) {
    return HashSlot.of(key.getBytes(ISO_8859_1)) / (HashSlot.COUNT / 2);
  }

  String url() {
    return Rig.urlOf(leaders.get(0).port());
  }

  synchronized void fail(int shard, Mishap mishap) throws IOException {
    Node old = leaders.get(shard);
    old.mishap = mishap;
    if (mishap == Mishap.DIES) {
      old.close();
    }
  }

  /** The new leader refuses its first commands, and so may refuse one and take the next. */
  void elect(int shard) throws IOException {
    leaders.set(shard, new Node(2));
  }

  /** The leader refuses one command and takes the next, as at the end of an overload. */
  void refuseOnce(int shard) {
    leaders.get(shard).refusalsLeft.set(1);
  }

  @Override
  public void close() throws IOException {
    for (Node node : nodes) {
      node.close();
    }
    threads.shutdownNow();
  }

  /** A task ends with the exception of its closed socket. */
  private void start(Callable<?> task) {
    var unused = threads.submit(task);
  }

  private static String bulk(String text) {
    return "$" + text.length() + "\r\n" + text + "\r\n";
  }

  private static String encode(Reply reply) {
    if (reply instanceof Reply.Whole whole) {
      return ":" + whole.value() + "\r\n";
    } else if (reply instanceof Reply.Array array) {
      return encode(array.elements());
    } else if (reply instanceof Reply.Pairs pairs) {
      return encode(pairs.keysAndValues());
    }
    return reply.isNil() ? "$-1\r\n" : bulk(reply.asString());
  }

  private static String encode(List<Reply> items) {
    return items.stream()
        .map(MockCluster::encode)
        .collect(Collectors.joining("", "*" + items.size() + "\r\n", ""));
  }

  private final class Node {
    final ServerSocket listener = new ServerSocket(0, 200, InetAddress.getLoopbackAddress());
    final List<Socket> sockets = new CopyOnWriteArrayList<>();
    final AtomicInteger refusalsLeft;
    volatile Mishap mishap;

    Node(int refusals) throws IOException {
      refusalsLeft = new AtomicInteger(refusals);
      nodes.add(this);
      start(
          () -> {
            while (true) {
              Socket socket = listener.accept();
              sockets.add(socket);
              start(() -> serve(socket));
            }
          });
    }

    int port() {
      return listener.getLocalPort();
    }

    void close() throws IOException {
      listener.close();
      for (Socket socket : sockets) {
        socket.close();
      }
    }

    private Void serve(Socket socket) throws IOException {
      try (socket;
          BrokerConnection session = broker.connect()) {
        socket.setTcpNoDelay(true);
        BufferedReader in =
            new BufferedReader(new InputStreamReader(socket.getInputStream(), ISO_8859_1));
        boolean asking = false;
        while (mishap != Mishap.DIES) {
          List<String> words = new ArrayList<>();
          for (int left = Integer.parseInt(in.readLine().substring(1)); left > 0; left--) {
            in.readLine();
            words.add(in.readLine());
          }
          String reply = mishap == Mishap.FREEZES ? "" : answer(session, words, asking);
          asking = words.get(0).equals("ASKING");
          if (mishap != Mishap.FREEZES) {
            socket.getOutputStream().write(reply.getBytes(ISO_8859_1));
          }
        }
        return null;
      }
    }

    private String answer(BrokerConnection session, List<String> words, boolean asking) {
      return switch (words.get(0)) {
        case "HELLO" -> "*2\r\n" + bulk("mode") + bulk("cluster");
        case "CLUSTER" -> bulk(describe(0, "0-8191") + describe(1, "8192-16383"));
        case "PING", "CLIENT", "ASKING" -> "+OK\r\n";
        default -> route(session, words, asking);
      };
    }

    private String describe(int shard, String slots) {
      int port = leaders.get(shard).port();
      return "%040d 127.0.0.1:%d@0 master - 0 0 1 connected %s\n".formatted(port, port, slots);
    }

    private String route(BrokerConnection session, List<String> words, boolean asking) {
      CompletableFuture<Reply> reply;
      // As in a real cluster, a leader that has failed begins no command after that.
      synchronized (MockCluster.this) {
        String refusal = refusal(words.get(1), asking);
        if (refusal != null) {
          return refusal;
        }
        reply = session.callAsync(words.get(0), words.subList(1, words.size()).toArray());
      }
      return reply
          .thenApply(MockCluster::encode)
          .exceptionally(failure -> "-" + failure.getCause().getMessage() + "\r\n")
          .join();
    }

    private String refusal(String key, boolean asking) {
      Node leader = leaders.get(shardOf(key));
      String there = HashSlot.of(key.getBytes(ISO_8859_1)) + " 127.0.0.1:" + leader.port();
      if (!equals(leader)) {
        return (mishap == Mishap.MOVES ? "-ASK " : "-MOVED ") + there + "\r\n";
      }
      if (mishap != null) {
        return "-TRYAGAIN\r\n";
      }
      return !asking && refusalsLeft.getAndDecrement() > 0 ? "-CLUSTERDOWN\r\n" : null;
    }
  }
}
