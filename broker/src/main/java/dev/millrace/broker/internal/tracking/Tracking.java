package dev.millrace.broker.internal.tracking;

import dev.millrace.broker.internal.command.Call;
import dev.millrace.broker.internal.command.Flag;
import dev.millrace.broker.internal.command.Group;
import dev.millrace.broker.internal.command.KeySpec;
import dev.millrace.broker.internal.config.Directives;
import dev.millrace.broker.internal.config.Settings;
import dev.millrace.broker.internal.keyspace.KeyListener;
import dev.millrace.broker.internal.session.Attachment;
import dev.millrace.broker.internal.session.PendingOutput;
import dev.millrace.broker.internal.session.Session;
import dev.millrace.broker.internal.session.Sessions;
import dev.millrace.broker.internal.step.EngineStatus;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/**
 * Tells clients when keys that they may have cached change. Only the engine's holder may call.
 *
 * <p>It is in use from the first {@code CLIENT TRACKING ON} until every session that sent one has
 * closed. At other times each of its hooks tests one field.
 */
public final class Tracking implements KeyListener {
  /** After the limit is lowered, each step evicts up to this many keys more than it added. */
  private static final int EXTRA_EVICTIONS_PER_STEP = 1024;

  private final Sessions sessions;
  private final PendingOutput output;
  private final Settings settings;
  private final EngineStatus status;
  private final RandomGenerator random;
  private final Map<Long, Tracker> trackers = new LinkedHashMap<>();
  private final Broadcasts broadcasts = new Broadcasts();

  /** Null while tracking is not in use. */
  private @Nullable ReadTable reads;

  private long readsInStep;

  public Tracking(
      Sessions sessions,
      PendingOutput output,
      Settings settings,
      EngineStatus status,
      RandomGenerator random) {
    this.sessions = sessions;
    this.output = output;
    this.settings = settings;
    this.status = status;
    this.random = random;
  }

  /** Turns a session's tracking on, or changes its options and adds to its prefixes. */
  public void start(
      Session session,
      Tracker.Mode mode,
      boolean skipsOwnWrites,
      @Nullable Long redirectId,
      List<byte[]> prefixes) {
    if (reads == null) {
      reads = newTable();
    }
    Tracker tracker =
        trackers.computeIfAbsent(session.id(), id -> new Tracker(session, sessions, broadcasts));
    session.attach(Attachment.Kind.TRACKER, tracker);
    tracker.choose(mode, skipsOwnWrites, redirectId);
    prefixes.forEach(prefix -> broadcasts.add(tracker, prefix));
  }

  /** Turns a session's tracking off. Its keys stay, and count again if it is turned back on. */
  public void stop(Session session) {
    session.detach(Attachment.Kind.TRACKER);
  }

  /**
   * Empties every cache.
   *
   * @param toldFirst a session that has yet to get any of its reply, and is told ahead of it
   */
  public void invalidateAll(@Nullable Session toldFirst) {
    if (reads == null) {
      return;
    }
    reads = newTable();
    for (Tracker tracker : trackers.values()) {
      if (toldFirst != null && Tracker.of(toldFirst) == tracker) {
        tracker.invalidateAllBeforeReply();
      } else if (tracker.mode() != Tracker.Mode.OFF) {
        tracker.invalidate(null);
      }
    }
  }

  public long keyCount() {
    return reads == null ? 0 : reads.keyCount();
  }

  /** The pairs of a tracked key and a session that read it. */
  public long itemCount() {
    return reads == null ? 0 : reads.itemCount();
  }

  public long prefixCount() {
    return broadcasts.prefixCount();
  }

  @Override
  public void keyChanged(int database, byte[] key) {
    if (reads != null) {
      announce(reads, key, output.replying());
    }
  }

  // An expiry is no write of the session that happened to meet the key, so NOLOOP must not hide it.
  @Override
  public void keyExpiring(byte[] key) {
    if (reads != null) {
      announce(reads, key, null);
    }
  }

  // A flush calls invalidateAll once for all databases. As on Redis, a swap tells nobody.
  @Override
  public void keysChanged(int database, Predicate<byte[]> affected) {
    // On a follower no flush command runs that could call it.
    if (status.isFollower()) {
      invalidateAll(null);
    }
  }

  /** Notes the keys of a command that has run, for the session whose command or script it is. */
  public void afterCommand(Call call) {
    ReadTable table = reads;
    if (table == null
        || !call.spec().has(Flag.READONLY)
        || call.spec().group() == Group.SCRIPTING) {
      return;
    }
    Session reader = output.replying();
    Tracker tracker = reader == null ? null : Tracker.of(reader);
    if (tracker != null && tracker.remembersReads()) {
      for (KeySpec keys : call.spec().keys()) {
        keys.locate(call.args(), position -> table.add(call.arg(position), tracker.session.id()));
      }
      readsInStep += call.count();
    }
  }

  /** Sends the step's broadcasts, and evicts at least as many keys over the limit as it added. */
  public void endStep() {
    if (reads == null) {
      return;
    }
    broadcasts.send();
    long limit = settings.get(Directives.TRACKING_TABLE_MAX_KEYS);
    for (long left = readsInStep + EXTRA_EVICTIONS_PER_STEP;
        left > 0
            && ((limit > 0 && reads.keyCount() > limit)
                || reads.heapBytes() > settings.heap().trackingBytes());
        left--) {
      invalidate(reads, reads.randomKey(random), null);
    }
    readsInStep = 0;
  }

  /** The session has closed, and has been {@linkplain #stop stopped}. */
  public void forget(Session session) {
    if (reads != null && trackers.remove(session.id()) != null && trackers.isEmpty()) {
      broadcasts.send();
      reads = null;
    }
  }

  private ReadTable newTable() {
    return new ReadTable(random.nextLong(), trackers::containsKey);
  }

  private void announce(ReadTable table, byte[] key, @Nullable Session writer) {
    // In a broadcast, Redis does not count a script's write as its caller's.
    broadcasts.keyChanged(key, output.hasRunScript() ? null : writer);
    invalidate(table, key, writer);
  }

  private void invalidate(ReadTable table, byte[] key, @Nullable Session writer) {
    for (long id : table.remove(key)) {
      Tracker tracker = trackers.get(id);
      if (tracker != null
          && tracker.mode() != Tracker.Mode.OFF
          && tracker.mode() != Tracker.Mode.BCAST
          && tracker.hearsOfWriteBy(writer)) {
        tracker.invalidate(List.of(key));
      }
    }
  }
}
