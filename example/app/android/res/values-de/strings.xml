<?xml version="1.0" encoding="utf-8"?>
<resources>
    <string name="open_vault">Den Tresor öffnen</string>
    <string name="back_up_photos">Fotos sichern</string>
    <string name="wifi_only">Nur im WLAN</string>
    <string name="snapshot_created">Sicherungspunkt »%1$s« wurde angelegt.</string>
    <string name="battery_low">Der Akku ist zu schwach für einen Sicherungspunkt.</string>
</resources>
