import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.Semaphore;
import org.apache.commons.io.FileUtils;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.permission.FsPermission;
import org.apache.hadoop.ha.HAServiceProtocol.RequestSource;
import org.apache.hadoop.ha.HAServiceProtocol.StateChangeRequestInfo;
import org.apache.hadoop.hdfs.HdfsConfiguration;
import org.apache.hadoop.hdfs.server.datanode.DataNode;
import org.apache.hadoop.hdfs.server.namenode.NameNode;
import org.apache.hadoop.metrics2.lib.DefaultMetricsSystem;
import org.apache.hadoop.security.UserGroupInformation;
import sun.misc.Signal;

/** Hdfs DIR PORT [key=value ...]: one or two name nodes and a data node in one process. See ./run. */
public final class Hdfs {
  private static final StateChangeRequestInfo BY_USER = new StateChangeRequestInfo(RequestSource.REQUEST_BY_USER);

  public static void main(String[] args) {
    try {
      Path dir = Path.of(args[0]);
      serve(dir, configure(dir, Integer.parseInt(args[1]), List.of(args).subList(2, args.length)));
    } catch (Throwable e) {
      e.printStackTrace();
      System.exit(1); // Background threads would keep a failed server alive.
    }
  }

  private static Configuration configure(Path dir, int port, List<String> settings) throws Exception {
    Configuration site = new Configuration(false);
    site.set("fs.defaultFS", "hdfs://localhost:" + port);
    site.set("dfs.replication", "1");
    for (String setting : settings) {
      String[] pair = setting.split("=", 2);
      site.set(pair[0], pair[1]);
    }
    String service = site.get("dfs.nameservices");
    if (service != null) {
      site.set("fs.defaultFS", "hdfs://" + service);
      site.set("dfs.ha.namenodes." + service, "0,1");
      site.set("dfs.client.failover.proxy.provider." + service,
          "org.apache.hadoop.hdfs.server.namenode.ha.ConfiguredFailoverProxyProvider");
      site.set("dfs.namenode.shared.edits.dir", dir.resolve("edits").toUri().toString());
      for (int i = 0; i < 2; i++) {
        site.set("dfs.namenode.rpc-address." + service + "." + i, "localhost:" + (port + 6 * i));
        site.set("dfs.namenode.http-address." + service + "." + i, "localhost:" + (port + 6 * i + 1));
      }
    }
    try (var out = Files.newOutputStream(dir.resolve("conf/core-site.xml"))) {
      site.writeXml(out);
    }

    Configuration conf = new HdfsConfiguration();
    for (String key : List.of("namenode.http-address", "datanode.address", "datanode.ipc.address", "datanode.http.address")) {
      conf.set("dfs." + key, "localhost:" + ++port);
    }
    conf.setInt("dfs.datanode.http.internal-proxy.port", ++port);
    conf.set("dfs.datanode.hostname", "localhost");
    conf.set("hadoop.tmp.dir", dir.toString());
    conf.setInt("dfs.heartbeat.interval", 1);
    conf.setInt("dfs.namenode.safemode.extension", 0);
    conf.setInt("dfs.namenode.safemode.min.datanodes", 1);
    site.forEach(setting -> conf.set(setting.getKey(), setting.getValue()));
    return conf;
  }

  private static void serve(Path dir, Configuration conf) throws Exception {
    DefaultMetricsSystem.setMiniClusterMode(true); // Lets the daemons share a process.
    UserGroupInformation.setConfiguration(conf);
    boolean paired = conf.get("dfs.nameservices") != null;
    List<Configuration> confs = new ArrayList<>();
    for (int i = 0; i < (paired ? 2 : 1); i++) {
      Configuration own = new Configuration(conf);
      own.set("dfs.namenode.name.dir", dir.resolve("name" + i).toUri().toString());
      if (paired) {
        own.set("dfs.ha.namenode.id", String.valueOf(i));
      }
      confs.add(own);
    }
    if (!Files.exists(dir.resolve("name0"))) {
      NameNode.format(new Configuration(confs.get(0)));
      if (paired) {
        FileUtils.copyDirectory(dir.resolve("name0").toFile(), dir.resolve("name1").toFile());
      }
    }
    List<NameNode> nodes = new ArrayList<>();
    for (Configuration own : confs) {
      nodes.add(NameNode.createNameNode(new String[0], own));
    }
    DataNode.createDataNode(new String[0], conf);

    Semaphore failovers = new Semaphore(0);
    Signal.handle(new Signal("USR1"), signal -> failovers.release()); // A JVM cannot handle HUP under nohup.
    while (true) {
      NameNode active = nodes.get(0);
      if (paired) {
        active.getRpcServer().transitionToActive(BY_USER);
      }
      while (active.isInSafeMode()) {
        Thread.sleep(50);
      }
      active.getRpcServer().setPermission("/", new FsPermission((short) 01777)); // Anyone may make a folder.
      active.getRpcServer().mkdirs("/striped", new FsPermission((short) 0777), false);
      active.getRpcServer().setErasureCodingPolicy("/striped", "RS-6-3-1024k");
      Files.writeString(dir.resolve("ready"), "");
      failovers.acquire();
      active.getRpcServer().transitionToStandby(BY_USER);
      Collections.reverse(nodes);
    }
  }
}
