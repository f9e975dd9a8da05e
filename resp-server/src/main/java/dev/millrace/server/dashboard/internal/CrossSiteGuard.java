package dev.millrace.server.dashboard.internal;

import static io.netty.handler.codec.http.HttpResponseStatus.FORBIDDEN;

import dev.millrace.broker.internal.config.BindAddress;
import dev.millrace.broker.internal.config.Directives;
import dev.millrace.broker.internal.config.Settings;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.util.NetUtil;
import java.net.InetAddress;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Keeps other sites from using a visitor's browser to reach the dashboard. */
final class CrossSiteGuard {
  private static final Pattern HOST = Pattern.compile("(?:\\[(.+)]|([^:]+))(?::\\d{1,5})?");

  private CrossSiteGuard() {}

  static void check(Request request, Settings settings) {
    String host = String.join(",", request.headers.getAll("host"));
    if (!isOurs(host, request.local, settings)) {
      throw new HttpError(
          FORBIDDEN, "Unknown Host. If it is this server's, add it to dashboard-hosts.");
    }
    // A link from anywhere may open the page, which is the same for everyone and changes nothing.
    boolean opensPage = request.method.equals(HttpMethod.GET) && request.path.equals("/");
    if (!opensPage && isCrossSite(request, host)) {
      throw new HttpError(FORBIDDEN, "Requests from other sites are refused.");
    }
    // Some browsers send no origin. Even those let no other site add a custom header, so one is
    // required.
    if (request.path.startsWith("/api/") && !request.headers.contains("x-millrace-dashboard")) {
      throw new HttpError(FORBIDDEN, "The header X-Millrace-Dashboard is missing.");
    }
  }

  private static boolean isCrossSite(Request request, String host) {
    String site = request.headers.get("sec-fetch-site", "none");
    String origin = request.headers.get("origin");
    return !(site.equals("none") || site.equals("same-origin"))
        || (origin != null && !origin.replaceFirst("^https?://", "").equalsIgnoreCase(host));
  }

  /** Names are never looked up: whoever owns a name can point it at this machine. */
  private static boolean isOurs(String host, InetAddress local, Settings settings) {
    Matcher parts = HOST.matcher(host);
    if (!parts.matches()) {
      return false;
    }
    String name = parts.group(parts.group(1) == null ? 2 : 1);
    InetAddress address = NetUtil.createInetAddressFromIpAddressString(name);
    return (address != null && (address.isLoopbackAddress() || address.equals(local)))
        || name.equalsIgnoreCase("localhost")
        || Stream.concat(
                settings.get(Directives.DASHBOARD_HOSTS).stream(),
                settings.get(Directives.DASHBOARD_BIND).stream().map(BindAddress::literalHost))
            .anyMatch(name::equalsIgnoreCase);
  }
}
