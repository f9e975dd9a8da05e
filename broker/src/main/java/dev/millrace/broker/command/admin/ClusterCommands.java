package dev.millrace.broker.command.admin;

import static dev.millrace.broker.command.Flag.ADMIN;
import static dev.millrace.broker.command.Flag.FAST;
import static dev.millrace.broker.command.Flag.LOADING;
import static dev.millrace.broker.command.Flag.STALE;

import dev.millrace.broker.bytes.Bytes;
import dev.millrace.broker.bytes.HashSlot;
import dev.millrace.broker.command.Call;
import dev.millrace.broker.command.Category;
import dev.millrace.broker.command.ClientDetails;
import dev.millrace.broker.command.CommandTable;
import dev.millrace.broker.command.Declaration;
import dev.millrace.broker.command.Engine;
import dev.millrace.broker.command.Group;
import dev.millrace.broker.command.Handler;
import dev.millrace.broker.config.Settings;
import dev.millrace.broker.reply.ErrorReply;
import dev.millrace.broker.reply.ReplySink;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.random.RandomGenerator;

/** {@code CLUSTER} and its companions, for a cluster whose one node has every slot. */
final class ClusterCommands {
  private static final int ID_BYTES = 20;
  private static final int LAST_SLOT = HashSlot.COUNT - 1;

  private final String nodeId;
  private final String shardId;

  private ClusterCommands(RandomGenerator random) {
    nodeId = newId(random);
    shardId = newId(random);
  }

  static void install(Engine engine) {
    CommandTable.Family family = engine.commands().family(Group.CLUSTER);
    Declaration cluster = family.container("CLUSTER").summary("Describes the cluster.");
    new ClusterCommands(engine.random()).declareTopology(cluster);
    declareSlots(cluster);
    hint(family, "ASKING", "Lets the next command use a slot that is moving here; none does.");
    hint(family, "READONLY", "Lets a replica serve reads; there is none.").flags(LOADING, STALE);
    hint(family, "READWRITE", "Undoes READONLY.").flags(LOADING, STALE);
  }

  private void declareTopology(Declaration cluster) {
    describe(cluster, "INFO", 2, ClusterCommands::info).summary("Gives the cluster's state.");
    describe(cluster, "SLOTS", 2, this::slots).summary("Gives the node of each range of slots.");
    describe(cluster, "SHARDS", 2, this::shards).summary("Gives each shard's slots and nodes.");
    describe(cluster, "NODES", 2, this::nodes).summary("Gives a line of text for each node.");
    describe(cluster, "MYID", 2, call -> call.reply().bulk(nodeId)).summary("Gives the node's id.");
    describe(cluster, "MYSHARDID", 2, call -> call.reply().bulk(shardId))
        .summary("Gives the shard's id.");
    describe(cluster, "LINKS", 2, call -> call.reply().array(0))
        .summary("Lists the connections to other nodes.");
    for (String name : List.of("REPLICAS", "SLAVES")) {
      describe(cluster, name, 3, this::replicas)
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

  private static Declaration hint(CommandTable.Family family, String name, String summary) {
    return family
        .add(name, 1, inCluster(call -> call.reply().ok()))
        .summary(summary)
        .flags(FAST)
        .categories(Category.CONNECTION);
  }

  private static Handler inCluster(Handler handler) {
    return call -> {
      if (!call.engine().isCluster()) {
        throw new ErrorReply("ERR This instance has cluster support disabled");
      }
      handler.handle(call);
    };
  }

  private static void info(Call call) {
    InfoText out = new InfoText();
    out.add("cluster_state", "ok");
    out.add("cluster_slots_assigned", HashSlot.COUNT);
    out.add("cluster_slots_ok", HashSlot.COUNT);
    out.add("cluster_slots_pfail", 0);
    out.add("cluster_slots_fail", 0);
    out.add("cluster_known_nodes", 1);
    out.add("cluster_size", 1);
    out.add("cluster_current_epoch", 0);
    out.add("cluster_my_epoch", 0);
    out.add("cluster_stats_messages_sent", 0);
    out.add("cluster_stats_messages_received", 0);
    Names.writeText(call.reply(), out.toString());
  }

  private void slots(Call call) {
    ReplySink reply = call.reply();
    reply.array(1);
    reply.array(3);
    reply.integer(0);
    reply.integer(LAST_SLOT);
    reply.array(4);
    reply.bulk(host(call));
    reply.integer(port(call));
    reply.bulk(nodeId);
    reply.map(0);
  }

  private void shards(Call call) {
    ReplySink reply = call.reply();
    reply.array(1);
    reply.map(2);
    reply.bulk("slots");
    reply.array(2);
    reply.integer(0);
    reply.integer(LAST_SLOT);
    reply.bulk("nodes");
    reply.array(1);
    reply.map(7);
    Names.writeField(reply, "id", nodeId);
    Names.writeField(reply, "port", port(call));
    Names.writeField(reply, "ip", host(call));
    Names.writeField(reply, "endpoint", host(call));
    Names.writeField(reply, "role", "master");
    Names.writeField(reply, "replication-offset", 0);
    Names.writeField(reply, "health", "online");
  }

  // The port after the at sign is that of the cluster bus, and there is none.
  private void nodes(Call call) {
    String address = host(call) + ":" + port(call) + "@0";
    Names.writeText(
        call.reply(),
        nodeId + " " + address + " myself,master - 0 0 0 connected 0-" + LAST_SLOT + "\n");
  }

  private void replicas(Call call) {
    if (!call.text(2).equals(nodeId)) {
      throw new ErrorReply("ERR Unknown node " + Bytes.excerpt(call.arg(2)));
    }
    call.reply().array(0);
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
    call.reply().array(keys.size());
    keys.forEach(call.reply()::bulk);
  }

  /** Looks at every key, as {@code KEYS} does. */
  private static List<byte[]> keysIn(Call call, long slot, long limit) {
    List<byte[]> keys = new ArrayList<>();
    call.db()
        .forEachKey(
            key -> {
              if (keys.size() < limit && HashSlot.of(key) == slot) {
                keys.add(key);
              }
            });
    return keys;
  }

  /** The address that this client reached, which is the one sure to work for it. */
  private static String host(Call call) {
    ClientDetails client = call.session().client().details();
    String address = client.localAddress();
    return client.isInProcess()
        ? ""
        : address.substring(0, address.lastIndexOf(':')).replace("[", "").replace("]", "");
  }

  private static int port(Call call) {
    Settings settings = call.engine().settings();
    return settings.port() == 0 ? settings.tlsPort() : settings.port();
  }

  private static String newId(RandomGenerator random) {
    byte[] id = new byte[ID_BYTES];
    random.nextBytes(id);
    return HexFormat.of().formatHex(id);
  }
}
