package dev.millrace.broker.internal.handler.admin;

import static dev.millrace.broker.internal.command.Flag.ADMIN;
import static dev.millrace.broker.internal.command.Flag.FAST;
import static dev.millrace.broker.internal.command.Flag.LOADING;
import static dev.millrace.broker.internal.command.Flag.STALE;

import dev.millrace.broker.internal.bytes.HashSlot;
import dev.millrace.broker.internal.cluster.ClusterView;
import dev.millrace.broker.internal.command.Call;
import dev.millrace.broker.internal.command.Category;
import dev.millrace.broker.internal.command.CommandTable;
import dev.millrace.broker.internal.command.Declaration;
import dev.millrace.broker.internal.command.Group;
import dev.millrace.broker.internal.command.Handler;
import dev.millrace.broker.internal.command.Scratch;
import dev.millrace.broker.internal.engine.Engine;
import dev.millrace.broker.internal.reply.ErrorReply;
import dev.millrace.broker.internal.session.Session;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.function.Consumer;
import java.util.random.RandomGenerator;

/** {@code CLUSTER}, and the other commands that only a cluster's clients send. */
final class ClusterCommands {
  private static final int ID_BYTES = 20;
  private static final int LAST_SLOT = HashSlot.COUNT - 1;

  private final Engine engine;
  private final String nodeId;
  private final String shardId;

  private ClusterCommands(Engine engine) {
    this.engine = engine;
    nodeId = newId(engine.random());
    shardId = newId(engine.random());
  }

  static void install(Engine engine) {
    CommandTable.Family family = engine.commands().family(Group.CLUSTER);
    Declaration cluster = family.container("CLUSTER").summary("Describes the cluster.");
    new ClusterCommands(engine).declareTopology(cluster);
    declareSlots(cluster);
    hint(family, "ASKING", Session.Mode.ASKING, true)
        .summary("Lets the next command use a slot that is moving here.");
    hint(family, "READONLY", Session.Mode.READ_REPLICA, true)
        .summary("Lets a replica answer this connection's reads, which may then be stale.")
        .flags(LOADING, STALE);
    hint(family, "READWRITE", Session.Mode.READ_REPLICA, false)
        .summary("Undoes READONLY.")
        .flags(LOADING, STALE);
  }

  private void declareTopology(Declaration cluster) {
    describe(cluster, "INFO", 2, call -> report(call).info()).summary("Gives the cluster's state.");
    describe(cluster, "SLOTS", 2, call -> report(call).slots())
        .summary("Gives the nodes of each range of slots.");
    describe(cluster, "SHARDS", 2, call -> report(call).shardDetails())
        .summary("Gives each shard's slots and nodes.");
    describe(cluster, "NODES", 2, call -> report(call).nodes())
        .summary("Gives a line of text for each node.");
    describe(cluster, "MYID", 2, call -> call.reply().bulk(view(call).myId()))
        .summary("Gives the node's id.");
    describe(cluster, "MYSHARDID", 2, call -> call.reply().bulk(view(call).myShardId()))
        .summary("Gives the shard's id.");
    describe(cluster, "LINKS", 2, call -> call.reply().array(0))
        .summary("Lists the connections of Redis's cluster bus, of which there are none.");
    for (String name : List.of("REPLICAS", "SLAVES")) {
      describe(cluster, name, 3, call -> report(call).replicas(call.arg(2)))
          .syntax("node-id")
          .summary("Lists a node's replicas.")
          .flags(ADMIN);
    }
  }

  private static void declareSlots(Declaration cluster) {
    describe(cluster, "KEYSLOT", 3, call -> call.reply().integer(HashSlot.of(call.arg(2))))
        .syntax("key")
        .summary("Gives a key's hash slot.");
    cluster
        .subcommand("COUNTKEYSINSLOT", 3, inCluster(ClusterCommands::countKeys))
        .syntax("slot:int")
        .summary("Counts the keys in a slot.")
        .flags(STALE);
    cluster
        .subcommand("GETKEYSINSLOT", 4, inCluster(ClusterCommands::listKeys))
        .syntax("slot:int count:int")
        .summary("Lists keys in a slot.")
        .flags(STALE);
  }

  private static Declaration describe(
      Declaration cluster, String name, int arity, Handler handler) {
    return cluster.subcommand(name, arity, inCluster(handler)).flags(LOADING, STALE);
  }

  private static Declaration hint(
      CommandTable.Family family, String name, Session.Mode mode, boolean on) {
    Handler handler =
        call -> {
          call.session().set(mode, on);
          call.reply().ok();
        };
    return family.add(name, 1, inCluster(handler)).flags(FAST).categories(Category.CONNECTION);
  }

  private static Handler inCluster(Handler handler) {
    return call -> {
      if (!call.isCluster()) {
        throw new ErrorReply("ERR This instance has cluster support disabled");
      }
      handler.handle(call);
    };
  }

  private ClusterView view(Call call) {
    ClusterView view = engine.router().view();
    return view == null ? new SoleNode(nodeId, shardId, call) : view;
  }

  private ClusterReport report(Call call) {
    ClusterView view = view(call);
    boolean tls = engine.router().usesTls(call.session());
    return new ClusterReport(view, view.topology(), tls, call.reply());
  }

  private static void countKeys(Call call) {
    long slot = call.longArg(2);
    if (slot < 0 || slot > LAST_SLOT) {
      throw new ErrorReply("ERR Invalid slot");
    }
    call.reply().integer(keysIn(call, slot, Long.MAX_VALUE).size());
  }

  private static void listKeys(Call call) {
    long slot = call.longArg(2);
    long count = call.longArg(3);
    if (slot < 0 || slot > LAST_SLOT || count < 0) {
      throw new ErrorReply("ERR Invalid slot or number of keys");
    }
    List<byte[]> keys = keysIn(call, slot, count);
    call.reply().bulks(keys);
  }

  /** Looks at every key, as {@code KEYS} does. */
  private static List<byte[]> keysIn(Call call, long slot, long limit) {
    List<byte[]> keys = new ArrayList<>();
    Consumer<byte[]> add = new Scratch(call).listingIn(keys);
    call.db()
        .keys()
        .forEach(
            key -> {
              if (keys.size() < limit && HashSlot.of(key) == slot) {
                add.accept(key);
              }
            });
    return keys;
  }

  private static String newId(RandomGenerator random) {
    byte[] id = new byte[ID_BYTES];
    random.nextBytes(id);
    return HexFormat.of().formatHex(id);
  }
}
