package dev.millrace.broker.internal.replicaof;

import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.command.Call;
import dev.millrace.broker.internal.command.Flag;
import dev.millrace.broker.internal.command.Group;
import dev.millrace.broker.internal.config.Host;
import dev.millrace.broker.internal.config.PrimaryAddress;
import dev.millrace.broker.internal.config.PrimaryDirectives;
import dev.millrace.broker.internal.engine.Engine;
import dev.millrace.broker.internal.jobs.route.ExpiryRoutes;
import dev.millrace.broker.internal.keyspace.Keyspace;
import dev.millrace.broker.internal.reply.ErrorReply;
import dev.millrace.broker.internal.script.Scripting;
import dev.millrace.broker.internal.session.Session;
import dev.millrace.broker.internal.step.PrimaryLinkStatus;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/** {@code REPLICAOF}, and the directive of that name. The engine is held. */
public final class ReplicaOfCommands {
  private final Engine engine;
  private final Scripting scripting;
  private final @Nullable Host host;
  private final StoredLink stored;
  private @Nullable PrimaryLink link;

  private ReplicaOfCommands(Engine engine, Scripting scripting, @Nullable Host host) {
    this.engine = engine;
    this.scripting = scripting;
    this.host = host;
    stored = new StoredLink(engine.keyspace().metadata());
  }

  public static void install(Engine engine, Scripting scripting, @Nullable Host host) {
    ReplicaOfCommands commands = new ReplicaOfCommands(engine, scripting, host);
    for (String name : List.of("REPLICAOF", "SLAVEOF")) {
      engine
          .commands()
          .family(Group.SERVER)
          .add(name, -3, commands::replicaOf)
          .syntax("(host port [FORCE])|(NO ONE)")
          .summary("Follows a Redis or Valkey primary, or with NO ONE ceases to.")
          .flags(Flag.ADMIN, Flag.NOSCRIPT, Flag.NO_MULTI, Flag.LOADING, Flag.STALE);
    }
    if (!engine.isCluster()) {
      engine.storedState().onRestored(commands::hideIncompleteCopy);
      engine.storedState().onResumed(commands::resume);
      engine.onClose(commands::cancelLink);
    }
  }

  private void replicaOf(Call call) {
    boolean leaves = call.is(1, "NO") && call.is(2, "ONE");
    boolean forced = leaves && call.count() == 4 && call.is(3, "FORCE");
    if (call.count() > 3 && !forced) {
      throw call.wrongArity();
    }
    if (engine.isCluster()) {
      throw new ErrorReply("ERR REPLICAOF not allowed in cluster mode.");
    }
    String refusal = engine.journal().writeRefusal();
    if (refusal != null) {
      throw new ErrorReply("MISCONF Writes are refused: " + refusal);
    }
    if (leaves) {
      leave(forced);
      call.reply().ok();
      return;
    }
    long port = call.longArg(2, 1, "ERR Invalid master port");
    String name = Bytes.text(call.arg(1));
    if (port > 65535 || !name.matches("\\p{Graph}{1,255}")) {
      throw new ErrorReply(port > 65535 ? "ERR Invalid master port" : "ERR Invalid master host");
    }
    PrimaryAddress primary = new PrimaryAddress(name, (int) port);
    if (link != null && link.primary.equals(primary) && !isStopped(link)) {
      call.reply().simple("OK Already connected to specified master");
      return;
    }
    String obstacle = obstacle();
    if (obstacle != null) {
      throw new ErrorReply("ERR " + obstacle);
    }
    stored.follow(primary);
    follow(primary).start();
    call.reply().ok();
  }

  /** It cannot be left to {@link #resume}, which waits until storage takes writes. */
  private void hideIncompleteCopy() {
    if (stored.isIncomplete()) {
      engine.status().setLoading(true);
    }
  }

  /**
   * Goes on with the directive's primary, or else with the stored one. That is needed after a
   * start, and after a failure of storage has undone {@code REPLICAOF NO ONE}.
   */
  private void resume() {
    if (link != null) {
      return;
    }
    PrimaryAddress primary =
        engine.settings().get(PrimaryDirectives.REPLICAOF).orElse(stored.primary());
    if (primary == null) {
      return;
    }
    if (stored.left() != null) {
      // Whichever primary it names, a copy would replace all that clients have written here since.
      LoggerFactory.getLogger(PrimaryLink.class)
          .warn(
              "The replicaof directive is ignored, as REPLICAOF NO ONE has left {}. Remove it.",
              stored.left());
      engine.settings().set(PrimaryDirectives.REPLICAOF, "");
      return;
    }
    String cause = primary.equals(stored.primary()) ? stored.failure() : obstacle();
    if (cause == null) {
      follow(primary).start();
    } else {
      follow(primary).stop(cause);
    }
  }

  private PrimaryLink follow(PrimaryAddress primary) {
    cancelLink();
    PrimaryLink next = new PrimaryLink(primary, engine, scripting, host);
    link = next;
    engine.settings().set(PrimaryDirectives.REPLICAOF, primary.words());
    engine.status().followPrimary(next::status);
    // A blocked command that writes would be served from the primary's data.
    for (Session session : List.copyOf(engine.sessions().listed())) {
      engine
          .blocked()
          .unblock(
              session,
              "UNBLOCKED force unblock from blocking operation, instance state changed (master -> replica?)");
    }
    return next;
  }

  private void leave(boolean forced) {
    if (link == null) {
      return;
    }
    boolean incomplete = engine.status().isLoading();
    // A failure is stored a moment before the link shows it, unless storage is what has failed.
    String failure =
        isStopped(link) && stored.primary() != null ? link.status().problem() : stored.failure();
    if (!forced && (incomplete || failure != null)) {
      throw new ErrorReply(
          "ERR this server lacks data of its primary: "
              + (failure != null ? failure : "the copy is not complete")
              + ". REPLICAOF NO ONE FORCE makes it a primary all the same"
              + (incomplete ? ", with no data" : ""));
    }
    PrimaryAddress primary = link.primary;
    cancelLink();
    if (incomplete) {
      FullCopy.discardData(stored, engine);
    }
    stored.leave(primary);
    engine.settings().set(PrimaryDirectives.REPLICAOF, "");
    engine.status().setLoading(false);
    engine.status().followPrimary(null);
    LoggerFactory.getLogger(PrimaryLink.class)
        .info("No longer following {}; writes are accepted", primary);
  }

  private void cancelLink() {
    if (link != null) {
      link.cancel();
      link = null;
    }
  }

  private static boolean isStopped(PrimaryLink link) {
    return link.status().phase() == PrimaryLinkStatus.Phase.STOPPED;
  }

  /** What a copy would destroy that no Redis can give back, or null if there is nothing. */
  private @Nullable String obstacle() {
    Keyspace keyspace = engine.keyspace();
    for (int index = 0; index < ExpiryRoutes.databaseCount(keyspace, engine.settings()); index++) {
      List<byte[]> queues =
          keyspace.database(index).keys().queues(Bytes.EMPTY, 1, false, key -> true);
      if (!queues.isEmpty() || !ExpiryRoutes.export(keyspace.metadata(), index).isEmpty()) {
        return "following a primary would replace all data here, and database "
            + index
            + (queues.isEmpty()
                ? " has expiry routes"
                : " has the job queue " + PrimaryCommand.show(queues.get(0)))
            + ". Remove such things first, or use an empty server";
      }
    }
    return null;
  }
}
