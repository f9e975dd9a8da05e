package dev.millrace.broker.internal.handler.pubsub;

import static dev.millrace.broker.internal.command.Flag.DENYOOM;
import static dev.millrace.broker.internal.command.Flag.FAST;
import static dev.millrace.broker.internal.command.Flag.LOADING;
import static dev.millrace.broker.internal.command.Flag.MAY_REPLICATE;
import static dev.millrace.broker.internal.command.Flag.NOSCRIPT;
import static dev.millrace.broker.internal.command.Flag.PUBSUB;
import static dev.millrace.broker.internal.command.Flag.STALE;
import static dev.millrace.broker.internal.command.Flag.STATEFUL;
import static dev.millrace.broker.internal.command.Flag.WHILE_SUBSCRIBED;

import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.bytes.Glob;
import dev.millrace.broker.internal.bytes.Longs;
import dev.millrace.broker.internal.command.Call;
import dev.millrace.broker.internal.command.Channels;
import dev.millrace.broker.internal.command.CommandTable;
import dev.millrace.broker.internal.command.Declaration;
import dev.millrace.broker.internal.command.Flag;
import dev.millrace.broker.internal.command.Group;
import dev.millrace.broker.internal.command.KeySpec;
import dev.millrace.broker.internal.command.KeyUse;
import dev.millrace.broker.internal.engine.Dispatcher;
import dev.millrace.broker.internal.engine.Engine;
import dev.millrace.broker.internal.handler.common.ScanOptions;
import dev.millrace.broker.internal.pubsub.PubSub;
import dev.millrace.broker.internal.pubsub.Scope;
import dev.millrace.broker.internal.pubsub.Subscriber;
import dev.millrace.broker.internal.reply.ErrorReply;
import dev.millrace.broker.internal.reply.ReplySink;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Subscribing, publishing, and looking at who listens. */
public final class PubSubCommands {
  private static final Flag[] COMMON = {PUBSUB, LOADING, STALE};
  private static final long RELAY_WAIT_MILLIS = 2;

  private final PubSub pubSub;
  private final Dispatcher dispatcher;

  private PubSubCommands(PubSub pubSub, Dispatcher dispatcher) {
    this.pubSub = pubSub;
    this.dispatcher = dispatcher;
  }

  public static void install(Engine engine) {
    new PubSubCommands(engine.pubSub(), engine.dispatcher())
        .declare(engine.commands().family(Group.PUBSUB));
  }

  private void declare(CommandTable.Family family) {
    subscriptions(family, Scope.CHANNEL, "channel", "channels");
    subscriptions(family, Scope.PATTERN, "pattern", "the channels that match globs");
    subscriptions(
        family, Scope.SHARD, "shardchannel", "shard channels", KeySpec.from(1, KeyUse.NOT_A_KEY));
    family
        .add("PUBLISH", 3, call -> publish(call, Scope.CHANNEL))
        .syntax("channel message")
        .summary("Sends a message to a channel's listeners, and counts them.")
        .flags(COMMON)
        .flags(FAST, MAY_REPLICATE)
        .channels(Channels.FIRST);
    family
        .add("SPUBLISH", 3, call -> publish(call, Scope.SHARD))
        .syntax("shardchannel message")
        .summary("Sends a message to a shard channel's listeners, and counts them.")
        .flags(COMMON)
        .flags(FAST, MAY_REPLICATE)
        .key(KeyUse.NOT_A_KEY)
        .channels(Channels.FIRST);

    family
        .add("PUBSUB.SCAN", -3, this::scan)
        .syntax("(CHANNEL | PATTERN | SHARD) cursor:int [MATCH pattern] [COUNT count:int]")
        .summary("Walks through the channels or patterns, each followed by its subscriber count.")
        .flags(COMMON)
        .channels(Channels.NONE);

    Declaration inspect = family.container("PUBSUB").summary("Shows who listens to what.");
    inspection(inspect, "", Scope.CHANNEL, "channel");
    inspection(inspect, "SHARD", Scope.SHARD, "shardchannel");
    inspect
        .subcommand("NUMPAT", 2, call -> call.reply().integer(pubSub.topicCount(Scope.PATTERN)))
        .summary("Counts the distinct patterns that have subscribers.")
        .flags(COMMON)
        .channels(Channels.NONE);
  }

  private void subscriptions(
      CommandTable.Family family, Scope scope, String argument, String what, KeySpec... keys) {
    family
        .add(scope.subscribeWord(), -2, call -> subscribe(call, scope))
        .syntax(argument + "...")
        .summary("Starts listening to " + what + ".")
        .flags(COMMON)
        .flags(DENYOOM, NOSCRIPT, WHILE_SUBSCRIBED, STATEFUL)
        .channels(scope == Scope.PATTERN ? Channels.PATTERNS : Channels.ALL)
        .keys(keys);
    family
        .add(scope.unsubscribeWord(), -1, call -> unsubscribe(call, scope))
        .syntax("[" + argument + "...]")
        .summary("Stops listening to " + what + ", or to all of them if none is named.")
        .flags(COMMON)
        .flags(NOSCRIPT, WHILE_SUBSCRIBED, STATEFUL)
        .channels(Channels.NONE)
        .keys(keys);
  }

  private void inspection(Declaration inspect, String prefix, Scope scope, String argument) {
    String noun = scope == Scope.SHARD ? "shard channels" : "channels";
    inspect
        .subcommand(prefix + "CHANNELS", -2, call -> channels(call, scope))
        .syntax("[pattern]")
        .summary("Lists the " + noun + " that have subscribers.")
        .flags(COMMON)
        .channels(Channels.NONE);
    inspect
        .subcommand(prefix + "NUMSUB", -2, call -> subscriberCounts(call, scope))
        .syntax("[" + argument + "...]")
        .summary("Counts the subscribers of " + noun + ".")
        .flags(COMMON)
        .channels(Channels.NONE);
  }

  private void publish(Call call, Scope scope) {
    if (pubSub.isRelayBehind() && !call.isNested()) {
      dispatcher.delay(call.session(), call.spec(), call.args(), RELAY_WAIT_MILLIS);
    } else {
      call.reply().integer(pubSub.publishEverywhere(scope, call.arg(1), call.arg(2)));
    }
  }

  private void subscribe(Call call, Scope scope) {
    if (scope == Scope.SHARD && call.isNested()) {
      throw new ErrorReply("ERR SSUBSCRIBE isn't allowed for a DENY BLOCKING client");
    }
    for (byte[] name : call.argsFrom(1)) {
      pubSub.subscribe(call.session().subscriber(), scope, name);
      acknowledge(call, scope, name);
    }
  }

  private void unsubscribe(Call call, Scope scope) {
    Subscriber subscriber = call.session().subscriber();
    List<byte[]> names = call.count() > 1 ? call.argsFrom(1) : subscriber.names(scope);
    if (names.isEmpty()) {
      acknowledge(call, scope, null);
    }
    for (byte[] name : names) {
      pubSub.unsubscribe(subscriber, scope, name);
      acknowledge(call, scope, name);
    }
  }

  private static void acknowledge(Call call, Scope scope, byte @Nullable [] name) {
    Subscriber subscriber = call.session().subscriber();
    // It is a push, which CLIENT REPLY OFF does not silence.
    ReplySink pushes = call.session().client().replies();
    pushes.push(3);
    pushes.bulk(call.spec().name());
    pushes.bulkOrNull(name);
    pushes.integer(
        scope == Scope.SHARD
            ? subscriber.count(Scope.SHARD)
            : (long) subscriber.count(Scope.CHANNEL) + subscriber.count(Scope.PATTERN));
  }

  private void channels(Call call, Scope scope) {
    if (call.count() > 3) {
      throw new ErrorReply(
          "ERR unknown subcommand or wrong number of arguments for '"
              + Bytes.text(call.arg(1))
              + "'. Try PUBSUB HELP.");
    }
    List<byte[]> names = pubSub.topicNames(scope);
    if (call.count() == 3) {
      names.removeIf(name -> !Glob.matches(call.arg(2), name));
    }
    call.reply().bulks(names);
  }

  private void scan(Call call) {
    Scope scope = call.keyword(1, Scope.values());
    if (scope == null) {
      throw ErrorReply.syntax();
    }
    long cursor = ScanOptions.cursor(call, 2);
    ScanOptions options = new ScanOptions(call, 2, ScanOptions.Extra.NONE);
    List<byte[]> found = new ArrayList<>();
    Consumer<byte[]> visitor =
        name -> {
          if (options.matches(name)) {
            found.add(name);
            found.add(Longs.format(pubSub.subscriberCount(scope, name)));
          }
        };
    ScanOptions.reply(call, pubSub.scanTopics(scope, cursor, options.count, visitor), found);
  }

  private void subscriberCounts(Call call, Scope scope) {
    call.reply().array((call.count() - 2) * 2);
    for (byte[] name : call.argsFrom(2)) {
      call.reply().bulk(name);
      call.reply().integer(pubSub.subscriberCount(scope, name));
    }
  }
}
