package dev.millrace.cluster.catalog;

/** An operator's change that the cluster's state does not allow. Nothing was changed. */
public final class RefusedChange extends RuntimeException {
  private static final long serialVersionUID = 1L;

  public RefusedChange(String reason) {
    super(reason);
  }

  public static void unless(boolean allowed, String reason) {
    if (!allowed) {
      throw new RefusedChange(reason);
    }
  }
}
