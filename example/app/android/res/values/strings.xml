<?xml version="1.0" encoding="utf-8"?>
<resources>
    <string name="app_name" translatable="false">Keepsafe</string>
    <string name="open_vault">Open the vault</string>
    <string name="back_up_photos">Back up photos</string>
    <string name="wifi_only">Only on Wi-Fi</string>
    <string name="snapshot_created">Snapshot “%1$s” was created.</string>
    <string name="snapshot_deleted">Snapshot “%1$s” was deleted.</string>
    <string name="vault_empty">The vault is empty.</string>
    <string name="battery_low">The battery is too low for a snapshot.</string>
</resources>
