package dev.millrace.cluster.ratis;

import static java.util.concurrent.TimeUnit.DAYS;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.millrace.cluster.rpc.NodeClient;
import java.time.Duration;
import org.apache.ratis.RaftConfigKeys;
import org.apache.ratis.conf.RaftProperties;
import org.apache.ratis.grpc.GrpcConfigKeys;
import org.apache.ratis.server.RaftServerConfigKeys;
import org.apache.ratis.server.RaftServerConfigKeys.Log;
import org.apache.ratis.server.RaftServerConfigKeys.Rpc;
import org.apache.ratis.util.SizeInBytes;
import org.apache.ratis.util.TimeDuration;

/**
 * The settings in which the defaults of Ratis do not suit, each with its reason. Those that avoid a
 * fault say when they can go. The others are choices, and stay.
 */
public final class RatisSettings {
  /** The key, among a server's parameters, of the {@link NodeClient} that sends its snapshots. */
  public static final String DATA_CALLS = "millrace.data-calls";

  private RatisSettings() {}

  public static RaftProperties properties(Duration timeout) {
    RaftProperties properties = new RaftProperties();
    tuneElections(properties, timeout.toMillis());
    tuneReplication(properties);
    tuneLog(properties);
    return properties;
  }

  private static void tuneElections(RaftProperties properties, long timeoutMillis) {
    // A follower notices silence after one to two timeouts. A split vote costs a third.
    Rpc.setTimeoutMin(properties, millis(600));
    Rpc.setTimeoutMax(properties, millis(timeoutMillis));
    // A leader that lost its majority may be the only member that can win when it returns.
    RaftServerConfigKeys.LeaderElection.setLeaderStepDownWaitTime(
        properties, millis(timeoutMillis + 600));
    // A node that was paused for long rejoins like any other, rather than shut down.
    RaftServerConfigKeys.setCloseThreshold(properties, TimeDuration.valueOf(365, DAYS));
    RaftServerConfigKeys.setStagingTimeout(properties, millis(30_000));
    // Entries are large, and a new member must not join a gigabyte behind.
    RaftServerConfigKeys.setStagingCatchupGap(properties, 64);
    // This lets members be added to a group that has only one.
    RaftServerConfigKeys.LeaderElection.setMemberMajorityAdd(properties, true);
  }

  private static void tuneReplication(RaftProperties properties) {
    RaftConfigKeys.Rpc.setType(properties, new PacedAppender.Transport());
    // A request costs more than its entries do, so a slow follower gets fewer and larger ones.
    GrpcConfigKeys.Server.setLeaderOutstandingAppendsMax(properties, 2);
    Log.Appender.setWaitTimeMin(properties, TimeDuration.ZERO);
    // A follower that returns must hear from its leader before its own timeout.
    Log.Appender.setRetryPolicy(properties, "1ms,5, 200ms," + (Integer.MAX_VALUE - 5));
    Log.Appender.setBufferByteLimit(properties, SizeInBytes.valueOf("2MB"));
    Log.Appender.setSnapshotChunkSizeMax(properties, SizeInBytes.ONE_MB);
    // By default each append goes through the common pool, which on two processors starts a thread
    // for it.
    Log.setAppendEntriesComposeEnabled(properties, false);
    // When one of two streams fails, Ratis leaves the other open for good. This can go when it
    // closes both.
    GrpcConfigKeys.Server.setHeartbeatChannel(properties, false);
    GrpcConfigKeys.setMessageSizeMax(properties, SizeInBytes.valueOf(NodeClient.MAX_MESSAGE_BYTES));
    // Every member keeps a reply to every entry for this long.
    RaftServerConfigKeys.RetryCache.setExpiryTime(properties, millis(10_000));
  }

  private static void tuneLog(RaftProperties properties) {
    // Storing the commit index would double the entries, and the forces.
    Log.setLogMetadataEnabled(properties, false);
    // A member that is down must not keep the others' logs from shrinking.
    Log.setPurgeUptoSnapshotIndex(properties, true);
    Log.setPurgeGap(properties, 1);
    Log.setSegmentCacheNumMax(properties, 2);
    Log.setPreallocatedSize(properties, SizeInBytes.ONE_MB);
    Log.setWriteBufferSize(properties, SizeInBytes.valueOf("3MB"));
    RaftServerConfigKeys.Snapshot.setRetentionFileNum(properties, 1);
    // These apply to the catalog. A shard decides for itself when to take a snapshot.
    RaftServerConfigKeys.Snapshot.setAutoTriggerEnabled(properties, true);
    RaftServerConfigKeys.Snapshot.setAutoTriggerThreshold(properties, 256);
    // Ratis makes a closing member try a failing snapshot again for ever. This can go when it gives
    // up.
    RaftServerConfigKeys.Snapshot.setTriggerWhenStopEnabled(properties, false);
    RaftServerConfigKeys.Snapshot.setTriggerWhenRemoveEnabled(properties, false);
  }

  private static TimeDuration millis(long millis) {
    return TimeDuration.valueOf(millis, MILLISECONDS);
  }
}
