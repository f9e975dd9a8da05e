package dev.millrace.cluster.rpc;

import java.util.logging.Level;
import java.util.logging.Logger;

/** The log of gRPC, which writes to the standard error whenever a stranger connects. */
final class GrpcLog {
  /** A logger that nobody refers to would be collected, and would lose its level. */
  private static final Logger LOG = Logger.getLogger("org.apache.ratis.thirdparty.io.grpc");

  private GrpcLog() {}

  /** Leaves only its errors, unless the operator has chosen a level. */
  static void quiet() {
    if (LOG.getLevel() == null) {
      LOG.setLevel(Level.SEVERE);
    }
  }
}
