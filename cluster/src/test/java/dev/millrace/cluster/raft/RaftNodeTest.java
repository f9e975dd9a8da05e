package dev.millrace.cluster.raft;

import static dev.millrace.cluster.ratis.FakeLeader.offerSnapshot;
import static dev.millrace.cluster.replication.TestShard.HOST;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.cluster.ratis.DurableMachine;
import dev.millrace.cluster.replication.TestShard;
import dev.millrace.cluster.rpc.ClusterKey;
import dev.millrace.cluster.rpc.NodeClient;
import dev.millrace.cluster.rpc.Peer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.ratis.client.RaftClient;
import org.apache.ratis.protocol.Message;
import org.apache.ratis.protocol.RaftGroupId;
import org.apache.ratis.server.RaftServer;
import org.apache.ratis.server.storage.RaftStorage;
import org.apache.ratis.util.function.CheckedConsumer;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

class RaftNodeTest {
  private static final byte[] HELLO = {1, 2, 3};
  private static final String OTHER_SECRET = "0123456789abcdef".repeat(4) + "\n";

  private final AtomicInteger served = new AtomicInteger();
  @TempDir Path directory;
  private Path keyFile;
  private RaftNode node;

  @BeforeEach
  void start() throws IOException {
    keyFile = directory.resolve("cluster.key");
    node = RaftNode.start(directory, "node", HOST, 0, ClusterKey.readOrCreate(keyFile));
    node.handle(
        "echo",
        request -> {
          served.incrementAndGet();
          return CompletableFuture.completedFuture(request);
        });
  }

  @AfterEach
  void stop() throws IOException {
    node.close();
  }

  @Test
  void whoeverHasTheKeyFileMayCall() throws IOException {
    node.handle("fail", request -> CompletableFuture.failedFuture(new IOException("no room")));

    assertThat(call(Files.readString(keyFile), "echo")).isEqualTo(HELLO);
    assertThatThrownBy(() -> call(Files.readString(keyFile), "fail"))
        .cause()
        .isInstanceOf(NodeClient.RefusedException.class)
        .hasMessage("no room");
  }

  @Test
  void eachSideChecksTheOthersKey() throws IOException {
    String secret = Files.readString(keyFile);

    assertThatThrownBy(() -> call(OTHER_SECRET, "echo"))
        .hasMessageContaining("another cluster key");
    // This caller accepts the node, but shows another key.
    assertThatThrownBy(() -> call(OTHER_SECRET + secret, "echo"))
        .isInstanceOf(CompletionException.class);
    assertThat(served).hasValue(0);
    assertThat(call(secret + OTHER_SECRET, "echo")).isEqualTo(HELLO);
  }

  @Test
  void aClientPassesOverANodeWithoutTheGroup() throws IOException {
    Peer member = new Peer("node", HOST + ":" + node.port());
    RaftMember hosted = node.host("group", List.of(member), new DurableMachine() {});

    Path home = directory.resolve("empty");
    try (RaftNode empty = RaftNode.start(home, "empty", HOST, 0, ClusterKey.read(keyFile))) {
      TestShard.await("a leader", hosted::isReadyLeader);
      // A client begins with a peer that its id's hash picks.
      int begunAtEmpty = 0;
      for (String id : List.of("a", "b", "c", "d")) {
        Peer stranger = new Peer(id, HOST + ":" + empty.port());
        try (RaftClient client = node.client("group", List.of(stranger, member))) {
          if (client.getLeaderId().toString().equals(id)) {
            begunAtEmpty++;
            assertThat(client.io().send(Message.valueOf("entry")).isSuccess()).isTrue();
          }
        }
      }
      assertThat(begunAtEmpty).isPositive();
    }
  }

  @Test
  void aGroupWhoseStartFailedCanBeHostedAgain() throws IOException {
    List<Peer> founders = List.of(new Peer("node", HOST + ":" + node.port()));
    DurableMachine failing =
        starting(
            group -> {
              throw new IOException("no room");
            });
    assertThatThrownBy(() -> node.host("group", founders, failing)).hasMessageContaining("no room");

    RaftMember member = node.host("group", founders, new DurableMachine() {});
    TestShard.await("a leader", member::isReadyLeader);
  }

  @Test
  void aSnapshotThatComesDuringTheStartDoesNotSpoilIt() throws IOException {
    List<Peer> founders = List.of(new Peer("node", HOST + ":" + node.port()));
    DurableMachine machine = starting(group -> assertThat(offerSnapshot(node, group, 9)).isFalse());
    RaftMember member = node.host("group", founders, machine);
    TestShard.await("a leader", member::isReadyLeader);
  }

  @Test
  void aWeakKeyAndABusyPortAreNamed() {
    assertThatThrownBy(() -> call("password", "echo")).hasMessageContaining("at least 32");
    assertThatThrownBy(
            () -> RaftNode.start(directory, "other", HOST, node.port(), ClusterKey.random()))
        .hasMessageContaining("Cannot listen for other nodes on " + HOST + ":" + node.port());
  }

  @Test
  @DisabledOnOs(OS.WINDOWS)
  void itsFilesArePrivate() throws IOException {
    assertThat(Files.getPosixFilePermissions(keyFile))
        .isEqualTo(PosixFilePermissions.fromString("rw-------"));
    assertThat(Files.getPosixFilePermissions(directory.resolve("raft")))
        .isEqualTo(PosixFilePermissions.fromString("rwx------"));
  }

  private static DurableMachine starting(CheckedConsumer<RaftGroupId, IOException> meanwhile) {
    return new DurableMachine() {
      @Override
      public void initialize(RaftServer server, RaftGroupId group, RaftStorage storage)
          throws IOException {
        super.initialize(server, group, storage);
        meanwhile.accept(group);
      }
    };
  }

  private byte[] call(String keyText, String name) throws IOException {
    ClusterKey key =
        ClusterKey.read(
            Files.writeString(Files.createTempFile(directory, "caller", ".key"), keyText));
    try (NodeClient client = new NodeClient(key)) {
      return client.call(HOST + ":" + node.port(), name, HELLO, Duration.ofSeconds(30)).join();
    }
  }
}
