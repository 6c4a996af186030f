import java.util.Collections;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hive.metastore.TransactionalMetaStoreEventListener;
import org.apache.hadoop.hive.metastore.api.Database;
import org.apache.hadoop.hive.metastore.api.MetaException;
import org.apache.hadoop.hive.metastore.api.NotificationEvent;
import org.apache.hadoop.hive.metastore.api.Table;
import org.apache.hadoop.hive.metastore.events.*;
import org.apache.hadoop.hive.metastore.messaging.EventMessage;
import org.apache.hadoop.hive.metastore.messaging.MessageBuilder;
import org.apache.hadoop.hive.metastore.messaging.MessageEncoder;
import org.apache.hadoop.hive.metastore.messaging.MessageFactory;

/**
 * A stand-in for DbNotificationListener, whose 4.x jar could not be resolved. Hive fires the events and
 * builds, encodes and stores the messages; only the envelope is filled in here. It logs databases, tables,
 * partitions and column statistics updates, lists no files, and never expires an event.
 */
public class Hive4Listener extends TransactionalMetaStoreEventListener {
  private final MessageBuilder messages = MessageBuilder.getInstance();
  private final MessageEncoder encoder;

  public Hive4Listener(Configuration conf) {
    super(conf);
    encoder = MessageFactory.getDefaultInstance(conf);
  }

  @Override
  public boolean doesAddEventsToNotificationLogTable() {
    return true;
  }

  @Override
  public void onCreateDatabase(CreateDatabaseEvent e) throws MetaException {
    log(e, e.getDatabase(), messages.buildCreateDatabaseMessage(e.getDatabase()));
  }

  @Override
  public void onAlterDatabase(AlterDatabaseEvent e) throws MetaException {
    log(e, e.getOldDatabase(), messages.buildAlterDatabaseMessage(e.getOldDatabase(), e.getNewDatabase()));
  }

  @Override
  public void onDropDatabase(DropDatabaseEvent e) throws MetaException {
    log(e, e.getDatabase(), messages.buildDropDatabaseMessage(e.getDatabase()));
  }

  @Override
  public void onCreateTable(CreateTableEvent e) throws MetaException {
    log(e, e.getTable(), messages.buildCreateTableMessage(e.getTable(), Collections.emptyIterator()));
  }

  @Override
  public void onAlterTable(AlterTableEvent e) throws MetaException {
    log(e, e.getNewTable(),
        messages.buildAlterTableMessage(e.getOldTable(), e.getNewTable(), e.getIsTruncateOp(), e.getWriteId()));
  }

  @Override
  public void onDropTable(DropTableEvent e) throws MetaException {
    log(e, e.getTable(), messages.buildDropTableMessage(e.getTable()));
  }

  @Override
  public void onAddPartition(AddPartitionEvent e) throws MetaException {
    log(e, e.getTable(),
        messages.buildAddPartitionMessage(e.getTable(), e.getPartitionIterator(), Collections.emptyIterator()));
  }

  @Override
  public void onAlterPartition(AlterPartitionEvent e) throws MetaException {
    log(e, e.getTable(), messages.buildAlterPartitionMessage(
        e.getTable(), e.getOldPartition(), e.getNewPartition(), e.getIsTruncateOp(), e.getWriteId()));
  }

  @Override
  public void onAlterPartitions(AlterPartitionsEvent e) throws MetaException {
    for (var batches = e.getNewPartsIterator(300); batches.hasNext();) {
      var batch = batches.next();
      log(e, e.getTable(),
          messages.buildAlterPartitionsMessage(e.getTable(), batch, e.getIsTruncateOp(), batch.get(0).getWriteId()));
    }
  }

  @Override
  public void onDropPartition(DropPartitionEvent e) throws MetaException {
    log(e, e.getTable(), messages.buildDropPartitionMessage(e.getTable(), e.getPartitionIterator()));
  }

  @Override
  public void onUpdateTableColumnStat(UpdateTableColumnStatEvent e) throws MetaException {
    log(e, e.getTableObj(), messages.buildUpdateTableColumnStatMessage(
        e.getColStats(), e.getTableObj(), e.getTableParameters(), e.getWriteId()));
  }

  @Override
  public void onUpdatePartitionColumnStat(UpdatePartitionColumnStatEvent e) throws MetaException {
    log(e, e.getTableObj(), messages.buildUpdatePartitionColumnStatMessage(
        e.getPartColStats(), e.getPartVals(), e.getPartParameters(), e.getTableObj(), e.getWriteId()));
  }

  private void log(ListenerEvent source, Database db, EventMessage message) throws MetaException {
    log(source, db.getCatalogName(), db.getName(), null, message);
  }

  private void log(ListenerEvent source, Table table, EventMessage message) throws MetaException {
    log(source, table.getCatName(), table.getDbName(), table.getTableName(), message);
  }

  private void log(ListenerEvent source, String catalog, String db, String table, EventMessage message)
      throws MetaException {
    // The message for a partition's statistics calls itself a table's.
    String type = source instanceof UpdatePartitionColumnStatEvent
        ? MessageBuilder.UPDATE_PART_COL_STAT_EVENT : message.getEventType().toString();
    NotificationEvent event = new NotificationEvent(
        0, (int) (System.currentTimeMillis() / 1000), type, encoder.getSerializer().serialize(message));
    event.setCatName(catalog == null ? "hive" : catalog);
    event.setDbName(db);
    event.setTableName(table);
    event.setMessageFormat(encoder.getMessageFormat());
    source.getIHMSHandler().getMS().addNotificationEvent(event);
  }
}
