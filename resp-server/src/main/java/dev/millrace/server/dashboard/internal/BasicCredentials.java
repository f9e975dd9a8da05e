package dev.millrace.server.dashboard.internal;

import static io.netty.handler.codec.http.HttpResponseStatus.UNAUTHORIZED;

import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.session.Accounts;
import java.util.Base64;
import org.jspecify.annotations.Nullable;

/** The user name and password of HTTP's Basic scheme. Text holds one byte in each char. */
final class BasicCredentials {
  private static final String SCHEME = "Basic ";

  final String user;
  final String password;

  private BasicCredentials(String user, String password) {
    this.user = user.isEmpty() ? Accounts.DEFAULT_USER : user;
    this.password = password;
  }

  /** The credentials that stand for a request without any. */
  static BasicCredentials anonymous() {
    return new BasicCredentials("", "");
  }

  boolean isAnonymous() {
    return user.equals(Accounts.DEFAULT_USER) && password.isEmpty();
  }

  static @Nullable BasicCredentials of(Request request) {
    String header = request.headers.get("authorization", "");
    if (!header.regionMatches(true, 0, SCHEME, 0, SCHEME.length())) {
      return null;
    }
    try {
      byte[] decoded = Base64.getDecoder().decode(header.substring(SCHEME.length()).strip());
      String[] parts = Bytes.text(decoded).split(":", 2);
      return new BasicCredentials(parts[0], parts.length == 2 ? parts[1] : "");
    } catch (IllegalArgumentException e) {
      throw new HttpError(UNAUTHORIZED, "The credentials are not valid Base64.");
    }
  }
}
