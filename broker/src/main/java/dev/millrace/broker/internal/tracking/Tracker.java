package dev.millrace.broker.internal.tracking;

import dev.millrace.broker.internal.command.CommandSpec;
import dev.millrace.broker.internal.command.Flag;
import dev.millrace.broker.internal.reply.ReplySink;
import dev.millrace.broker.internal.session.Attachment;
import dev.millrace.broker.internal.session.Session;
import dev.millrace.broker.internal.session.Sessions;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.SortedSet;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * What one session has chosen with {@code CLIENT TRACKING}, and the sending of its invalidations.
 */
public final class Tracker implements Attachment {
  private static final String CHANNEL = "__redis__:invalidate";

  /** Which keys a client hears of. */
  public enum Mode {
    OFF,
    /** All that it reads. */
    READS,
    /** Those that it reads right after {@code CLIENT CACHING}. */
    OPTIN,
    /** Those that it reads, except right after {@code CLIENT CACHING}. */
    OPTOUT,
    /** All with one of its prefixes. */
    BCAST
  }

  final Session session;
  final SortedSet<byte[]> prefixes = new TreeSet<>(Arrays::compareUnsigned);
  long prefixBytes;

  private final Sessions sessions;
  private final Broadcasts broadcasts;
  private Mode mode = Mode.OFF;
  private boolean skipsOwnWrites;
  private @Nullable Long redirectId;
  private boolean redirectBroken;
  private boolean overridden;
  private boolean keepsOverride;

  Tracker(Session session, Sessions sessions, Broadcasts broadcasts) {
    this.session = session;
    this.sessions = sessions;
    this.broadcasts = broadcasts;
  }

  /** Null unless the session's tracking is on. */
  public static @Nullable Tracker of(Session session) {
    return (Tracker) session.attachment(Kind.TRACKER);
  }

  @Override
  public long heapBytes() {
    return prefixBytes;
  }

  @Override
  public void onDetached() {
    choose(Mode.OFF, false, null);
    broadcasts.removeAll(this);
  }

  public Mode mode() {
    return mode;
  }

  public boolean skipsOwnWrites() {
    return skipsOwnWrites;
  }

  /** The id of the session that gets its invalidations, or 0 if it gets them itself. */
  public long redirectId() {
    return redirectId == null ? 0 : redirectId;
  }

  public boolean isRedirectBroken() {
    return redirectBroken;
  }

  public SortedSet<byte[]> prefixes() {
    return Collections.unmodifiableSortedSet(prefixes);
  }

  /** Whether {@code CLIENT CACHING} holds for the running command. */
  public boolean hasCachingOverride() {
    return overridden;
  }

  /** Makes the next command, transaction or script the exception to the mode's rule. */
  public void overrideNext() {
    overridden = true;
  }

  void choose(Mode mode, boolean skipsOwnWrites, @Nullable Long redirectId) {
    this.mode = mode;
    this.skipsOwnWrites = skipsOwnWrites;
    this.redirectId = redirectId;
    redirectBroken = false;
    overridden &= mode != Mode.OFF;
  }

  /**
   * Ends the effect of {@code CLIENT CACHING} once a command has used it. It outlasts other {@code
   * CLIENT} commands, and lasts for a whole transaction.
   */
  public void beginCommand(@Nullable CommandSpec spec) {
    overridden &= keepsOverride || session.isInTransaction();
    keepsOverride = spec != null && spec.has(Flag.KEEPS_CACHING_CHOICE);
  }

  /** The command that has begun will begin again. */
  public void postponeCommand() {
    keepsOverride = true;
  }

  boolean remembersReads() {
    return switch (mode) {
      case READS -> true;
      case OPTIN -> overridden;
      case OPTOUT -> !overridden;
      case OFF, BCAST -> false;
    };
  }

  boolean hearsOfWriteBy(@Nullable Session writer) {
    return !skipsOwnWrites || writer != session;
  }

  /** Tells the cache to drop these keys, or with null all keys. */
  void invalidate(@Nullable List<byte[]> keys) {
    Session target = redirectId == null ? session : sessions.find(redirectId);
    if (target == null) {
      redirectBroken = true;
      long lostId = redirectId();
      session.sendUnasked(out -> writeBrokenRedirect(out, lostId));
    } else {
      boolean asMessage = redirectId != null && target.isSubscribed();
      target.sendUnasked(out -> writeInvalidation(out, asMessage, keys));
    }
  }

  /** As {@link #invalidate} of all keys, but ahead of the reply that the session is to get. */
  void invalidateAllBeforeReply() {
    if (redirectId == null) {
      writeInvalidation(session.client().replies(), false, null);
    } else {
      invalidate(null);
    }
  }

  private static void writeBrokenRedirect(ReplySink out, long lostId) {
    if (out.isResp3()) {
      out.push(2);
      out.bulk("tracking-redir-broken");
      out.integer(lostId);
    }
  }

  // RESP2 has no pushes, so there only a subscriber can be told.
  private static void writeInvalidation(
      ReplySink out, boolean asMessage, @Nullable List<byte[]> keys) {
    if (out.isResp3()) {
      out.push(2);
      out.bulk("invalidate");
    } else if (asMessage) {
      out.push(3);
      out.bulk("message");
      out.bulk(CHANNEL);
    } else {
      return;
    }
    if (keys == null) {
      out.nullBulk();
    } else {
      out.bulks(keys);
    }
  }
}
