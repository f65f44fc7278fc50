'use strict';

addEventListener('DOMContentLoaded', () => {
    const report = JSON.parse(document.getElementById('data').textContent);
    const table = document.body.appendChild(document.createElement('table'));
    table.createCaption().textContent = `${report.application}: exclusive time of a mean rank`;
    for (const region of report.regions) {
        const row = table.insertRow();
        row.insertCell().textContent = region.name;
        row.insertCell().textContent = `${region.exclusive_s.mean} s`;
    }
});
