<?xml version="1.0" encoding="utf-8"?>
<resources>
    <string name="open_vault">Ouvrir le coffre</string>
    <string name="back_up_photos">Sauvegarder les photos</string>
    <string name="wifi_only">Uniquement en Wi-Fi</string>
    <string name="snapshot_created">Le point de sauvegarde « %1$s » a été créé.</string>
    <string name="battery_low">La batterie est trop faible pour un point de sauvegarde.</string>
</resources>
