package dev.millrace.cluster.ratis;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.millrace.broker.internal.block.DamagedBlockException;
import dev.millrace.broker.internal.journal.Backoff;
import dev.millrace.cluster.ratis.OutgoingSnapshot.Part;
import dev.millrace.cluster.rpc.NodeClient;
import java.io.IOException;
import java.io.InputStream;
import java.io.InterruptedIOException;
import java.security.MessageDigest;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ExecutionException;
import java.util.stream.Collectors;
import org.apache.ratis.io.MD5Hash;
import org.apache.ratis.proto.RaftProtos.FileChunkProto;
import org.apache.ratis.proto.RaftProtos.InstallSnapshotReplyProto;
import org.apache.ratis.proto.RaftProtos.InstallSnapshotRequestProto;
import org.apache.ratis.proto.RaftProtos.InstallSnapshotRequestProto.SnapshotChunkProto;
import org.apache.ratis.proto.grpc.RaftServerProtocolServiceGrpc;
import org.apache.ratis.server.leader.FollowerInfo;
import org.apache.ratis.server.leader.LogAppender;
import org.apache.ratis.server.storage.RaftStorageDirectory;
import org.apache.ratis.thirdparty.com.google.common.base.Throwables;
import org.apache.ratis.thirdparty.com.google.protobuf.ByteString;
import org.apache.ratis.thirdparty.com.google.protobuf.UnsafeByteOperations;
import org.apache.ratis.util.MD5FileUtil;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Sends snapshots to one follower, a chunk at a time, in the requests that Ratis would send. Only
 * that follower's appender may call.
 *
 * <p>Ratis's own sender keeps each chunk in the heap until its timeout has passed, which is 24 s of
 * a fast network. It also cannot keep block files for a transfer, check them, or leave some out.
 */
final class SnapshotSender {
  private static final Logger LOG = LoggerFactory.getLogger(SnapshotSender.class);

  /** The collector gives an array of half a megabyte a whole region of a small heap. */
  private static final int CHUNK_BYTES = 448 << 10;

  private static final Duration CHUNK_TIMEOUT = Duration.ofSeconds(60);
  private static final long MAX_SILENCE_MILLIS = 1000;

  private final LogAppender appender;
  private final OutgoingSnapshot.Source source;
  private final NodeClient calls;
  private final Backoff retry = new Backoff(100, 30_000);

  /**
   * The block files of the last transfer. If that took so long that the log has moved on, the next
   * one brings only the new files, and so is shorter.
   */
  private Set<String> delivered = Set.of();

  SnapshotSender(LogAppender appender, OutgoingSnapshot.Source source, NodeClient calls) {
    this.appender = appender;
    this.source = source;
    this.calls = calls;
  }

  /** Says whether the follower now has the snapshot. One that does not answer is sent nothing. */
  boolean trySend() {
    FollowerInfo follower = appender.getFollower();
    if (retry.remainingNanos() > 0
        || follower.getLastRpcResponseTime().elapsedTimeMs() > MAX_SILENCE_MILLIS) {
      return false;
    }
    try (OutgoingSnapshot snapshot = source.openSnapshot()) {
      new Transfer(snapshot).run();
      follower.setSnapshotIndex(snapshot.place.getIndex());
      follower.setAttemptedToInstallSnapshot();
      appender.getLeaderState().onFollowerCommitIndex(follower, snapshot.place.getIndex());
      retry.reset();
      return true;
    } catch (DamagedBlockException e) {
      source.foundDamage(String.valueOf(e.getMessage()));
    } catch (IOException e) {
      LOG.info("Could not send a snapshot to {}: {}", address(), e.getMessage());
    }
    retry.failed();
    return false;
  }

  private String address() {
    return appender.getFollower().getPeer().getAddress();
  }

  private final class Transfer {
    private final OutgoingSnapshot snapshot;
    private final List<Part> parts;
    private final long totalBytes;
    private final String id = UUID.randomUUID().toString();
    private int chunkCount;
    private long sentBytes;

    Transfer(OutgoingSnapshot snapshot) {
      this.snapshot = snapshot;
      parts = snapshot.parts.stream().filter(part -> !delivered.contains(part.name())).toList();
      totalBytes = parts.stream().mapToLong(Part::size).sum();
    }

    void run() throws IOException {
      long startNanos = System.nanoTime();
      for (int i = 0; i < parts.size(); i++) {
        if (!send(parts.get(i), i == parts.size() - 1)) {
          return;
        }
      }
      delivered =
          snapshot.parts.stream()
              .filter(part -> part.checksum() == null)
              .map(Part::name)
              .collect(Collectors.toSet());
      LOG.info(
          "Sent a snapshot of {} MB to {} in {} ms",
          totalBytes >> 20,
          address(),
          NANOSECONDS.toMillis(System.nanoTime() - startNanos));
    }

    /** Says whether the follower needs the rest. */
    private boolean send(Part part, boolean isLast) throws IOException {
      MessageDigest digest = MD5FileUtil.newMD5();
      try (InputStream in = open(part)) {
        long offset = 0;
        do {
          byte[] bytes = read(part, in, (int) Math.min(CHUNK_BYTES, part.size() - offset));
          digest.update(bytes);
          FileChunkProto.Builder chunk =
              FileChunkProto.newBuilder()
                  .setFilename(RaftStorageDirectory.STATE_MACHINE_DIR_NAME + "/" + part.name())
                  .setOffset(offset)
                  .setChunkIndex((int) (offset / CHUNK_BYTES))
                  .setData(UnsafeByteOperations.unsafeWrap(bytes));
          offset += bytes.length;
          if (offset == part.size()) {
            chunk.setDone(true).setFileDigest(checked(part, digest.digest()));
          }
          if (!send(chunk.build(), isLast && chunk.getDone())) {
            return false;
          }
        } while (offset < part.size());
      }
      return true;
    }

    private boolean send(FileChunkProto chunk, boolean isLast) throws IOException {
      sentBytes += chunk.getData().size();
      // The follower gives up its own state at the last chunk, so all is checked before that.
      snapshot.verifyUpTo(isLast ? 1 : (double) sentBytes / totalBytes);
      // This is the one way to have Ratis fill in the sender, its term and the members.
      InstallSnapshotRequestProto request =
          appender.newInstallSnapshotNotificationRequest(snapshot.place).toBuilder()
              .setSnapshotChunk(
                  SnapshotChunkProto.newBuilder()
                      .setRequestId(id)
                      .setRequestIndex(chunkCount++)
                      .setTermIndex(snapshot.place.toProto())
                      .addFileChunks(chunk)
                      .setTotalSize(totalBytes)
                      .setDone(isLast))
              .build();
      // The term in the request may already be another leader's.
      if (!appender.isRunning()) {
        throw new IOException("this replica no longer leads");
      }
      if (isLast) {
        // If the follower no longer has those files, it refuses this chunk, and is next sent them
        // all.
        delivered = Set.of();
      }
      InstallSnapshotReplyProto reply = call(request);
      return switch (reply.getResult()) {
        case SUCCESS -> true;
        case ALREADY_INSTALLED -> false;
        default -> {
          appender.onFollowerTerm(reply.getTerm());
          throw new IOException("it answered " + reply.getResult());
        }
      };
    }
  }

  private InstallSnapshotReplyProto call(InstallSnapshotRequestProto request) throws IOException {
    appender.getFollower().updateLastRpcSendTime(false);
    try {
      InstallSnapshotReplyProto reply =
          calls
              .call(
                  address(),
                  RaftServerProtocolServiceGrpc.getInstallSnapshotMethod(),
                  request,
                  CHUNK_TIMEOUT)
              .get();
      appender.getFollower().updateLastRpcResponseTime();
      return reply;
    } catch (ExecutionException e) {
      throw new IOException(Throwables.getRootCause(e).getMessage(), e);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new InterruptedIOException("this replica no longer leads");
    }
  }

  private static InputStream open(Part part) {
    try {
      return part.content().get();
    } catch (IOException e) {
      throw new DamagedBlockException(part.path() + " cannot be read (" + e + ")", e);
    }
  }

  private static byte[] read(Part part, InputStream in, int length) throws IOException {
    byte[] bytes = new byte[length];
    if (in.readNBytes(bytes, 0, length) < length) {
      throw new DamagedBlockException(part.path() + " is cut short", null);
    }
    return bytes;
  }

  private static ByteString checked(Part part, byte[] checksum) {
    if (part.checksum() != null && !part.checksum().equals(MD5Hash.newInstance(checksum))) {
      throw new DamagedBlockException(part.path() + " does not match its checksum", null);
    }
    return ByteString.copyFrom(checksum);
  }
}
