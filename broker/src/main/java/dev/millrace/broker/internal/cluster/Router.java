package dev.millrace.broker.internal.cluster;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.millrace.broker.internal.blocking.BlockedCall;
import dev.millrace.broker.internal.blocking.BlockedCommands;
import dev.millrace.broker.internal.bytes.HashSlot;
import dev.millrace.broker.internal.cluster.SlotOwnership.Standing;
import dev.millrace.broker.internal.cluster.SlotOwnership.State;
import dev.millrace.broker.internal.command.Call;
import dev.millrace.broker.internal.command.CommandSpec;
import dev.millrace.broker.internal.command.Flag;
import dev.millrace.broker.internal.command.Group;
import dev.millrace.broker.internal.command.Transaction;
import dev.millrace.broker.internal.config.Settings;
import dev.millrace.broker.internal.keyspace.KeyTransfer;
import dev.millrace.broker.internal.keyspace.Keyspace;
import dev.millrace.broker.internal.session.Attachment;
import dev.millrace.broker.internal.session.Session;
import dev.millrace.broker.internal.session.Sessions;
import dev.millrace.broker.time.Clock;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Decides whether a command's keys are served here, and where else to send its client. Only the
 * engine's holder may call.
 *
 * <p>Some clients give up at {@code TRYAGAIN} or {@code CLUSTERDOWN}. An election or a hand-over is
 * brief, so a command that meets one waits for its end, and gets the error only if that is late.
 */
public final class Router implements Routing {
  public static final String IMPORTING = "LOADING The cluster is importing a file";

  private static final String CROSS_SLOT = "CROSSSLOT Keys in request don't hash to the same slot";
  private static final String DOWN = "CLUSTERDOWN The cluster is down";
  private static final String UNSERVED = "CLUSTERDOWN Hash slot not served";
  private static final String MOVING = "TRYAGAIN The slot is moving to another shard";
  private static final Set<String> TRANSIENT = Set.of(DOWN, UNSERVED, MOVING);

  /**
   * How long a command is retried. It is less than the two seconds that Jedis waits for a reply.
   */
  private static final long MAX_HOLD_NANOS = MILLISECONDS.toNanos(1500);

  /**
   * In a lasting outage, a connection waits once in this time, and is otherwise refused at once.
   */
  private static final long HOLD_PERIOD_NANOS = 10 * MAX_HOLD_NANOS;

  private final Keyspace keyspace;
  private final Settings settings;
  private final Clock clock;
  private final Sessions sessions;
  private final BlockedCommands blocked;
  private final Consumer<Runnable> onResumed;
  private final SlotOwnership slots;
  private @Nullable ClusterView view;
  private @Nullable SharedRoutes sharedRoutes;

  /** Since when a session's commands have been meeting transient errors. */
  private record Retry(long sinceNanos) implements Attachment {}

  /** {@code onResumed} registers an action that runs after each rebuild and promotion. */
  public Router(
      Keyspace keyspace,
      Settings settings,
      Clock clock,
      Sessions sessions,
      BlockedCommands blocked,
      Consumer<Runnable> onResumed) {
    this.keyspace = keyspace;
    this.settings = settings;
    this.clock = clock;
    this.sessions = sessions;
    this.blocked = blocked;
    this.onResumed = onResumed;
    slots = new SlotOwnership(keyspace.metadata());
  }

  /** Makes the broker a replica of a shard. Call it before the engine starts. */
  public void join(ClusterView view) {
    this.view = view;
    Predicate<byte[]> unserved = key -> !slots.serves(HashSlot.of(key));
    KeyTransfer keyTransfer = new KeyTransfer(keyspace);
    keyTransfer.setAside(
        unserved, unserved.and(key -> slots.standing(HashSlot.of(key)).state() != State.FROZEN));
    // Another leader may have begun to serve the slots whose timers were put to rest here.
    onResumed.accept(keyTransfer::wake);
  }

  public void shareRoutes(SharedRoutes sharedRoutes) {
    this.sharedRoutes = sharedRoutes;
  }

  /** Null if this broker keeps its expiry routes to itself. */
  public @Nullable SharedRoutes sharedRoutes() {
    return sharedRoutes;
  }

  /** Null in a cluster whose one node has every slot. */
  public @Nullable ClusterView view() {
    return view;
  }

  public SlotOwnership slots() {
    return slots;
  }

  /** Whether a script of this caller may run a command in the slot. */
  public boolean servesScript(Session caller, int slot) {
    return view == null
        || (slots.serves(slot) && (view.leads() || caller.is(Session.Mode.READ_REPLICA)));
  }

  /** Redirects the blocked commands whose slots have left. */
  public void redirectBlocked() {
    for (Session session : List.copyOf(sessions.listed())) {
      BlockedCall wait = BlockedCall.of(session);
      String error = wait == null ? null : blockedRefusal(wait.call());
      if (error != null && !isTransient(error)) {
        blocked.unblock(session, error);
      }
    }
  }

  @Override
  public @Nullable String refusal(Call call) {
    Session session = call.session();
    CommandSpec spec = call.spec();
    Transaction transaction = Transaction.of(session);
    boolean executes = spec.has(Flag.RUNS_TRANSACTION);
    String error =
        refusal(session, transaction != null && executes ? transaction.calls() : List.of(call));
    // As on Redis, ASKING holds for the next command, or for the whole of a transaction.
    if (session.is(Session.Mode.ASKING) && (error == null || !isTransient(error))) {
      boolean inTransaction = transaction != null || spec.has(Flag.OPENS_TRANSACTION);
      session.set(Session.Mode.ASKING, inTransaction && !spec.has(Flag.CLOSES_TRANSACTION));
    }
    return error;
  }

  @Override
  public @Nullable String blockedRefusal(Call call) {
    return refusal(call.session(), List.of(call));
  }

  @Override
  public boolean shouldRetry(Session session, String error) {
    if (!isTransient(error)) {
      return false;
    }
    long nowNanos = clock.monotonicNanos();
    Retry retry = (Retry) session.attachment(Attachment.Kind.ROUTING_RETRY);
    if (retry == null || nowNanos - retry.sinceNanos > HOLD_PERIOD_NANOS) {
      retry = new Retry(nowNanos);
      session.attach(Attachment.Kind.ROUTING_RETRY, retry);
    }
    if (nowNanos - retry.sinceNanos >= MAX_HOLD_NANOS) {
      session.set(Session.Mode.ASKING, false);
      return false;
    }
    return true;
  }

  @Override
  public boolean isRoutingError(String error) {
    return isTransient(error)
        || error.equals(CROSS_SLOT)
        || error.startsWith("MOVED ")
        || error.startsWith("ASK ");
  }

  @Override
  public boolean isTransient(String error) {
    return TRANSIENT.contains(error);
  }

  private @Nullable String refusal(Session session, List<Call> calls) {
    SlotClaim claim = new SlotClaim();
    for (Call call : calls) {
      if (!claim.add(call.spec(), call.args())) {
        return CROSS_SLOT;
      }
    }
    if (view == null || !claim.hasSlot()) {
      return null;
    }
    boolean served = slots.serves(claim.slot()) && (view.leads() || followerMayRun(view, calls));
    String error = served ? null : errorForUnservedSlot(view, session, claim.slot());
    if (error == null || !isTransient(error)) {
      session.detach(Attachment.Kind.ROUTING_RETRY);
    }
    return error;
  }

  /** A follower that has lost its leader may be far behind, and so serves nothing. */
  private static boolean followerMayRun(ClusterView view, List<Call> calls) {
    Topology.Shard mine = view.topology().shard(view.myShardId());
    return mine != null && mine.led() && calls.stream().allMatch(Router::suitsFollower);
  }

  private static boolean suitsFollower(Call call) {
    CommandSpec spec = call.spec();
    boolean writes =
        spec.has(Flag.WRITE) || (spec.group() == Group.SCRIPTING && spec.handler().mayWrite(call));
    return spec.has(Flag.PUBSUB) || (!writes && call.session().is(Session.Mode.READ_REPLICA));
  }

  private String errorForUnservedSlot(ClusterView view, Session session, int slot) {
    Topology topology = view.topology();
    Topology.Shard owner = topology.owner(slot);
    Standing standing = slots.standing(slot);
    if (standing.state() == State.IMPORTING && view.leads()) {
      return IMPORTING;
    }
    boolean listedHere = owner != null && owner.id().equals(view.myShardId());
    boolean asked = standing.state() == State.INCOMING && session.is(Session.Mode.ASKING);
    boolean held = standing.state() == State.SERVED || standing.state() == State.FROZEN;
    if (!listedHere && !asked && !held) {
      return redirect("MOVED", view, session, slot, owner);
    }
    if (!view.leads()) {
      // A follower's own state may lag, so its leader decides.
      Topology.Shard mine = topology.shard(view.myShardId());
      return redirect("MOVED", view, session, slot, mine == null ? owner : mine);
    }
    return standing.state() == State.HANDED_OVER
        ? redirect("ASK", view, session, slot, topology.shard(standing.peer()))
        : MOVING;
  }

  private String redirect(
      String kind, ClusterView view, Session session, int slot, Topology.@Nullable Shard shard) {
    if (shard == null) {
      return UNSERVED;
    }
    Topology.Member master = shard.master();
    return !shard.led() || master.id().equals(view.myId())
        ? DOWN
        : kind + " " + slot + " " + master.host() + ":" + master.portFor(usesTls(session));
  }

  /** Whether the client came through the TLS port, and so needs the TLS ports of the others. */
  public boolean usesTls(Session session) {
    int tlsPort = settings.tlsPort();
    return tlsPort != 0 && session.client().details().localAddress().endsWith(":" + tlsPort);
  }
}
